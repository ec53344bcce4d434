// Published versions, their status, and publishing the next.

import { useSignal } from "@preact/signals";
import { type Version, VersionStatus } from "pegbar/v1/library_pb";
import { api } from "../api/client";
import { edit, maskOf } from "../api/messages";
import { commit } from "../state/commits";
import { revisionOf } from "../state/live";
import { useLoader } from "../state/loader";
import { clipHref, hrefWith, type Parameters, path } from "../state/route";
import { mayEdit } from "../state/session";
import {
  Button,
  type Choices,
  Row,
  Section,
  Select,
  StatusBadge,
  statusName,
} from "../ui/controls";
import { ago, exactTime } from "../ui/format";
import { boundTo, setterOf, togglerOf } from "../ui/input";
import { Dialog } from "../ui/overlays";
import { Loaded } from "../ui/states";
import type { Filed } from "./actions";
import { Impacts } from "./links";
import { StateLinks } from "./state_links";

const { WORK_IN_PROGRESS, APPROVED, RETIRED } = VersionStatus;
const STATUSES: Choices<VersionStatus> = [WORK_IN_PROGRESS, APPROVED, RETIRED].map((status) => [
  status,
  statusName(status),
]);

export function useVersions(id: string) {
  return useLoader(() => {
    const read = { minRevision: revisionOf(id) };
    return async () => {
      const versions: Version[] = [];
      for (let pageToken = ""; ; ) {
        const page = await api.library.listVersions({ dataBlock: id, read, pageToken });
        versions.push(...page.versions);
        pageToken = page.nextPageToken;
        if (!pageToken) return { newestFirst: versions.reverse(), hasChanged: page.changedSince };
      }
    };
  }, [id]);
}

function PublishDialog({
  clip,
  number,
  onClose,
}: {
  clip: Filed;
  number: number;
  onClose: () => void;
}) {
  const [name, note] = [useSignal(""), useSignal("")];
  const status = useSignal(WORK_IN_PROGRESS);
  const message = `Publish ${clip.name} as version ${number}`;
  const run = () => {
    const values = {
      dataBlock: clip.id,
      name: name.value.trim(),
      note: note.value,
      status: status.value,
    };
    return commit({
      message,
      library: clip.library,
      edits: [edit("publish", values)],
      subject: clip.id,
      announce: true,
    });
  };
  return (
    <Dialog title={message} onClose={onClose} submit={{ label: "Publish", run }}>
      <p class="dim">
        A version never changes. Shots can pin it, or follow the newest approved one.
      </p>
      <Row name="Note">
        <textarea aria-label="Note" rows={3} placeholder="What changed" {...boundTo(note)} />
      </Row>
      <Row name="Name">
        <input aria-label="Version name" placeholder="Optional" {...boundTo(name)} />
      </Row>
      <Row name="Status">
        <Select
          label="Status"
          value={status.value}
          choices={STATUSES.slice(0, 2)}
          onChange={setterOf(status)}
        />
      </Row>
      {number > 1 && <Impacts id={clip.id} />}
    </Dialog>
  );
}

function VersionRow({ clip, version }: { clip: Filed; version: Version }) {
  const { number } = version;
  const to = (changes: Parameters) =>
    path.value === "" ? clipHref(clip.id, changes) : hrefWith(changes);
  const setStatus = (status: VersionStatus) => {
    const values = {
      dataBlock: clip.id,
      version: number,
      values: { status },
      updateMask: maskOf({ status }),
    };
    const message = `Mark version ${number} of ${clip.name} as ${statusName(status).toLowerCase()}`;
    return commit({
      message,
      library: clip.library,
      edits: [edit("updateVersion", values)],
      subject: clip.id,
    }).then(Boolean);
  };
  const state = `v${number}`;
  return (
    <li class="version">
      <div class="line">
        <strong class="grow clipped">
          v{number} {version.name}
        </strong>
        {mayEdit(clip.library) ? (
          <span class={`status-select ${VersionStatus[version.status].toLowerCase()}`}>
            <Select
              label={`Status of version ${number}`}
              value={version.status}
              choices={STATUSES}
              onChange={setStatus}
            />
          </span>
        ) : (
          <StatusBadge status={version.status} />
        )}
        <StateLinks
          state={state}
          watch={to({ at: state })}
          compare={to({ compare: state, panel: "history" })}
        />
      </div>
      {version.note && <p>{version.note}</p>}
      <p class="dim" title={exactTime(version.publishTime)}>
        {version.author} · {ago(version.publishTime)}
      </p>
    </li>
  );
}

export function Versions({ clip }: { clip: Filed }) {
  const versions = useVersions(clip.id);
  const isPublishing = useSignal(false);
  const toggle = togglerOf(isPublishing);
  const next = (versions.data.value?.newestFirst[0]?.number ?? 0) + 1;
  return (
    <Section
      title="Versions"
      action={
        mayEdit(clip.library) && (
          <Button look="small" onClick={toggle}>
            Publish…
          </Button>
        )
      }
    >
      <Loaded from={versions}>
        {({ newestFirst, hasChanged }) => (
          <>
            {newestFirst.length === 0 && <p class="dim">Not published yet.</p>}
            {hasChanged && <p class="caution">It has changed since version {next - 1}.</p>}
            <ul>
              {newestFirst.map((version) => (
                <VersionRow key={version.number} clip={clip} version={version} />
              ))}
            </ul>
          </>
        )}
      </Loaded>
      {isPublishing.value && <PublishDialog clip={clip} number={next} onClose={toggle} />}
    </Section>
  );
}
