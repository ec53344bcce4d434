// A clip's commits, and the comparison of two of its states.

import { ChangeKind } from "pegbar/v1/history_pb";
import type { DiffResponse } from "pegbar/v1/review_service_pb";
import { api } from "../api/client";
import { referenceTo } from "../api/messages";
import { Commits } from "../panels/commits";
import { StateLinks, stateName } from "../panels/state_links";
import { useVersions } from "../panels/versions";
import { revisionOf } from "../state/live";
import { useLoader } from "../state/loader";
import { hrefWith, parameter, setParameters } from "../state/route";
import { Row, Section, Select } from "../ui/controls";
import { count, decimal, distance, words } from "../ui/format";
import { Cautions, Loaded } from "../ui/states";
import type { Editor } from "./editor";
import { GHOST_COLOURS } from "./ghosts";

const MOST_LISTED = 6;

function Parts({ parts }: Pick<DiffResponse, "parts">) {
  return (
    <ul class="parts">
      {parts.slice(0, MOST_LISTED).map(({ description, authors }) => (
        <li key={description}>
          {description} <span class="dim">{authors.length > 0 && `by ${authors.join(", ")}`}</span>
        </li>
      ))}
      {parts.length > MOST_LISTED && (
        <li class="dim">And {count(parts.length - MOST_LISTED, "more change")}.</li>
      )}
    </ul>
  );
}

function Figures({ editor, diff }: { editor: Editor; diff: DiffResponse }) {
  const { motion, parts, targets, warnings } = diff;
  const length = (units = 0) => distance(units, motion?.metersPerUnit ?? 0);
  const visit =
    (joint: string, frame = 0) =>
    () => {
      editor.playhead.seek(frame);
      editor.select(joint);
    };
  const farthest = targets.toSorted((a, b) => (b.distance?.value ?? 0) - (a.distance?.value ?? 0));
  const frames = motion?.frames.map(({ start, end }) =>
    start === end ? decimal(start) : `${decimal(start)}–${decimal(end)}`,
  );
  return (
    <>
      {motion?.targetCount ? (
        <>
          <div class="tiles">
            <button type="button" onClick={visit(motion.farthestTarget, motion.distance?.frame)}>
              <strong>{length(motion.distance?.value)}</strong> farthest
            </button>
            <button type="button" onClick={visit(motion.mostTurnedTarget, motion.degrees?.frame)}>
              <strong>{decimal(motion.degrees?.value ?? 0, 1)}°</strong> most turned
            </button>
          </div>
          <p class="dim">
            {count(motion.targetCount, "joint differs", "joints differ")}, on frames{" "}
            {frames?.slice(0, MOST_LISTED).join(", ")}
            {(frames?.length ?? 0) > MOST_LISTED && " and more"}.
          </p>
        </>
      ) : (
        <p class="dim">
          No joint differs
          {motion?.propertyCount
            ? `, but ${count(motion.propertyCount, "property does", "properties do")}`
            : ""}
          .
        </p>
      )}
      <div>
        {farthest.slice(0, MOST_LISTED).map(({ target, kind, distance: far, degrees }) => (
          <button
            key={target}
            type="button"
            class="difference"
            onClick={visit(target, far?.value ? far.frame : degrees?.frame)}
          >
            <span class="grow clipped">{target}</span>
            <span class="figures">
              {kind === ChangeKind.UPDATED
                ? `${length(far?.value)}  ${decimal(degrees?.value ?? 0, 1)}°`
                : "on one side only"}
            </span>
          </button>
        ))}
      </div>
      <Parts parts={parts} />
      <Cautions lines={warnings} />
    </>
  );
}

function Comparison({ editor }: { editor: Editor }) {
  const { id, state } = editor;
  const before = parameter("compare");
  const diff = useLoader(() => {
    if (!before) return undefined;
    if (!state) revisionOf(id);
    return () =>
      api.review.diff({
        before: { source: referenceTo(id, before) },
        after: { source: referenceTo(id, state) },
      });
  }, [editor, before]);
  const versions = useVersions(id).data.value?.newestFirst.map(({ number }) => `v${number}`) ?? [];
  const choices = (none: string, current: string) =>
    [...new Set(["", ...versions, current])].map(
      (each) => [each, each ? words(stateName(each)) : none] as const,
    );
  return (
    <Section title="Compare">
      <Row name="Showing">
        <Select
          label="Showing"
          value={state}
          choices={choices("As it is now", state)}
          onChange={(at) => setParameters({ at })}
        />
      </Row>
      <Row name="As a ghost">
        <Select
          label="Compare with"
          value={before}
          choices={choices("Nothing", before)}
          onChange={(compare) => setParameters({ compare })}
        />
        {before && <i class="swatch" style={{ background: GHOST_COLOURS.compared }} />}
      </Row>
      {before && (
        <Loaded from={diff}>{(loaded) => <Figures editor={editor} diff={loaded} />}</Loaded>
      )}
    </Section>
  );
}

export function HistoryPanel({ editor }: { editor: Editor }) {
  return (
    <>
      <Comparison editor={editor} />
      <Section title="Changes">
        <Commits
          id={editor.id}
          actions={({ revision }) => {
            const state = `r${revision}`;
            return (
              <div class="line tight">
                <StateLinks
                  state={state}
                  watch={hrefWith({ at: state })}
                  compare={hrefWith({ compare: state })}
                />
              </div>
            );
          }}
        />
      </Section>
    </>
  );
}
