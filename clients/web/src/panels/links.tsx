// What uses a clip, what it uses, and what an update would move.
import { CircleCheck } from "lucide-preact";
import { type DataBlockName, DataBlockType } from "pegbar/v1/data_block_pb";
import type { MotionSummary } from "pegbar/v1/diff_pb";
import type { Link } from "pegbar/v1/library_pb";
import { Latest, type Reference } from "pegbar/v1/reference_pb";
import { api } from "../api/client";
import { edit, type Reference as NewReference } from "../api/messages";
import { commit } from "../state/commits";
import { revisionOf } from "../state/live";
import { useLoader } from "../state/loader";
import { clipHref } from "../state/route";
import { mayEdit } from "../state/session";
import { Button, Section } from "../ui/controls";
import { decimal, distance, words } from "../ui/format";
import { Paged } from "../ui/paged";
import { Cautions, Empty, Loaded } from "../ui/states";

export function whenText(reference: Reference | NewReference | undefined): string {
  const when = reference?.when;
  if (when?.case === "version") return `pinned to v${when.value}`;
  if (when?.case === "revision") return `pinned to r${when.value}`;
  if (when?.case === "state") return "pinned";
  if (when?.case !== "latest") return "follows every edit";
  return when.value === Latest.APPROVED
    ? "follows approved versions"
    : "follows published versions";
}

function movement(motion: MotionSummary | undefined): string {
  if (!motion) return "could not be measured";
  const { targetCount, propertyCount, distance: far, degrees } = motion;
  if (targetCount === 0) {
    return propertyCount > 0 ? "changes properties, and moves no joint" : "moves nothing";
  }
  if (!far?.value) {
    return `turns ${motion.mostTurnedTarget} by up to ${decimal(degrees?.value ?? 0, 1)}°`;
  }
  return `moves ${motion.farthestTarget} by up to ${distance(far.value, motion.metersPerUnit)}, on frame ${decimal(far.frame)}`;
}

function Named({ block }: { block: DataBlockName | undefined }) {
  const isPlayable = block?.type === DataBlockType.ANIMATION || block?.type === DataBlockType.SCENE;
  if (isPlayable) return <a href={clipHref(block.id)}>{block.name}</a>;
  return (
    <span>
      {block?.name} <span class="dim">{words(DataBlockType[block?.type ?? 0]).toLowerCase()}</span>
    </span>
  );
}

/** What the clip as it is now would do to those that play a version of it. */
export function Impacts({ id }: { id: string }) {
  return (
    <Section title="Impact on its users">
      <Paged
        call={(page) => api.review.listImpacts({ candidate: { dataBlock: id }, ...page })}
        itemsOf={(page) => page.impacts}
        follows={() => revisionOf(id)}
        empty={<p class="dim">No user would move by taking it as it is now.</p>}
      >
        {({ dataBlock, motion, problems }) => (
          <li key={dataBlock?.id} class="entry">
            <div class="grow">
              <Named block={dataBlock} />
              <p class="dim">Taking the latest edit {movement(motion)}.</p>
              <Cautions lines={problems} />
            </div>
          </li>
        )}
      </Paged>
    </Section>
  );
}

function Update({ link }: { link: Link }) {
  const { id = "", library = "", name } = link.user?.dataBlock ?? {};
  const target = link.target?.id;
  const edits = [
    edit("updateLinks", { users: { scope: { case: "dataBlock", value: id } }, target }),
  ];
  const impact = useLoader(() => {
    revisionOf(id);
    revisionOf(target ?? "");
    const source = { dataBlock: id };
    return () =>
      api.review.diff({
        before: { source },
        after: { source, draft: edits },
        withoutParts: true,
        read: { library },
      });
  }, [id, target]);
  const to = link.newerVersion ? `v${link.newerVersion}` : "its latest edit";
  const message = `Update ${link.target?.name} in ${name} to ${to}`;
  return (
    <div class="line update">
      <div class="grow">
        <Loaded from={impact}>
          {({ motion }) => (
            <p class="caution">
              Updating to {to} {movement(motion)}.
            </p>
          )}
        </Loaded>
      </div>
      {mayEdit(library) && (
        <Button
          look="small"
          onClick={() => commit({ message, library, edits, subject: id, announce: true })}
        >
          Update
        </Button>
      )}
    </div>
  );
}

function LinkRow({ link, showsUser }: { link: Link; showsUser?: boolean }) {
  return (
    <li class="entry">
      <div class="grow">
        <p>
          {showsUser && (
            <>
              <Named block={link.user?.dataBlock} /> uses{" "}
            </>
          )}
          <Named block={link.target} />{" "}
          {link.outdated && <span class="badge work_in_progress">Outdated</span>}
          {link.missing && <span class="badge retired">Missing</span>}
        </p>
        <p class="dim">
          {[link.target?.library, link.user?.layerName, whenText(link.user?.reference)]
            .filter(Boolean)
            .join(" · ")}
        </p>
        {link.outdated && <Update link={link} />}
      </div>
    </li>
  );
}

function keyOf({ user, target }: Link): string {
  return [user?.dataBlock?.id, user?.kind, user?.slot, user?.strip, target?.id].join();
}

export function OutdatedLinks() {
  return (
    <Paged
      call={(page) => api.library.listLinks({ allLibraries: true, outdated: true, ...page })}
      itemsOf={(page) => page.links}
      empty={<Empty icon={CircleCheck} title="Every link is up to date" />}
    >
      {(link) => <LinkRow key={keyOf(link)} link={link} showsUser />}
    </Paged>
  );
}

export function LinksPanel({ id }: { id: string }) {
  return (
    <>
      <Section title="Where it is used">
        <Paged
          call={(page) => api.library.listUsers({ dataBlock: id, transitive: true, ...page })}
          itemsOf={(page) => page.users}
          empty={<p class="dim">Nothing uses it.</p>}
        >
          {(user) => (
            <li key={user.description + user.strip} class="entry" title={user.description}>
              <div class="grow">
                <Named block={user.dataBlock} />
                <p class="dim">
                  {[
                    user.version > 0 && `in its v${user.version}`,
                    user.layerName,
                    user.depth > 1
                      ? "through another"
                      : user.version === 0 && whenText(user.reference),
                  ]
                    .filter(Boolean)
                    .join(" · ")}
                </p>
              </div>
            </li>
          )}
        </Paged>
      </Section>
      <Section title="Its links and pins">
        <Paged
          call={(page) => api.library.listLinks({ dataBlock: id, ...page })}
          itemsOf={(page) => page.links}
          empty={<p class="dim">It pins nothing, and uses no other library.</p>}
        >
          {(link) => <LinkRow key={keyOf(link)} link={link} />}
        </Paged>
      </Section>
      <Impacts id={id} />
    </>
  );
}
