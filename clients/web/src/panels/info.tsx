// How a clip is filed, and what can be done with it.
import { Copy, Download, Ellipsis, Layers, Link, Trash2 } from "lucide-preact";
import { type Animation, type DataBlock, MotionKind } from "pegbar/v1/data_block_pb";
import { FileFormat } from "pegbar/v1/export_pb";
import { api } from "../api/client";
import { framesPerSecond } from "../api/messages";
import { destination } from "../browse/imports";
import { loadSkeleton, type SkeletonData } from "../stage/skeletons";
import { revisionOf } from "../state/live";
import { useLoader } from "../state/loader";
import { clipHref, href, path } from "../state/route";
import { mayEdit } from "../state/session";
import { Row, Section, Select, TextField } from "../ui/controls";
import { count, decimal, duration, exactTime, words } from "../ui/format";
import { Menu, MenuItem } from "../ui/overlays";
import { Loaded } from "../ui/states";
import {
  copyAddress,
  derive,
  type Filed,
  fileUnder,
  rename,
  save,
  setInfo,
  trash,
} from "./actions";
import { Tags } from "./tags";
import { Versions } from "./versions";

const KINDS = [MotionKind.CLIP, MotionKind.POSE, MotionKind.SNIPPET];

/** `state` is the version or revision that is on show, if any. */
export function ClipActions({ clip, state = "" }: { clip: Filed; state?: string }) {
  const mayMake = mayEdit(destination().library);
  const address = () =>
    (path.value === "" ? new URL(clipHref(clip.id), location.href) : location).href;
  return (
    <>
      <Menu label="Download" icon={Download}>
        <MenuItem onClick={() => save(clip, FileFormat.GLB, state)}>Download as GLB</MenuItem>
        <MenuItem onClick={() => save(clip, FileFormat.BVH, state)}>Download as BVH</MenuItem>
      </Menu>
      <Menu label="More actions" icon={Ellipsis}>
        <MenuItem icon={Link} onClick={() => copyAddress(address())}>
          Copy link
        </MenuItem>
        <MenuItem icon={Layers} disabled={!mayMake} onClick={() => derive(clip, "mix", state)}>
          Start a new mix from it
        </MenuItem>
        <MenuItem icon={Copy} disabled={!mayMake} onClick={() => derive(clip, "copy", state)}>
          Duplicate
        </MenuItem>
        <MenuItem icon={Trash2} disabled={!mayEdit(clip.library)} onClick={() => trash([clip])}>
          Move to the trash
        </MenuItem>
      </Menu>
    </>
  );
}

function Filing({ block }: { block: DataBlock }) {
  const disabled = !mayEdit(block.library);
  const { catalogue = "", description = "", tags = [] } = block.info ?? {};
  return (
    <section class="section" aria-label="Filing">
      <TextField
        label="Name"
        look="title-field"
        value={block.name}
        disabled={disabled}
        onCommit={(name) => rename(block, name)}
      />
      {(description || !disabled) && (
        <TextField
          label="Description"
          placeholder="Add a description"
          multiline
          value={description}
          disabled={disabled}
          onCommit={(description) =>
            setInfo([block], (what) => `Describe ${what}`, { description })
          }
        />
      )}
      <Row name="Catalogue">
        <TextField
          label="Catalogue"
          placeholder={disabled ? "None" : "Such as hero/walks"}
          value={catalogue}
          disabled={disabled}
          onCommit={(text) => fileUnder([block], text)}
        />
      </Row>
      <Row name="Tags">
        <Tags clips={[block]} tags={tags} isEditable={!disabled} />
      </Row>
    </section>
  );
}

async function skeletonsOf(block: DataBlock) {
  if (block.data.case !== "animation") return [];
  const { slots } = await api.animation.listSlots({ animation: block.id, pageSize: 8 });
  const ids = new Set(slots.flatMap(({ skeleton }) => skeleton?.dataBlock ?? []));
  return Promise.all([...ids].map((id) => loadSkeleton(id))).catch(() => []);
}

function MotionFacts({ block, animation }: { block: DataBlock; animation: Animation }) {
  const { start = 0, end = 0 } = animation.keyRange ?? {};
  const rate = framesPerSecond(animation.rate);
  const kind = block.info?.kind || MotionKind.CLIP;
  return (
    <>
      <Row name="Length">
        {duration((end - start) / rate)} at {decimal(rate)} fps
      </Row>
      <Row name="Frames">
        {animation.keyRange ? `${decimal(start)} to ${decimal(end)}` : "No keys"}
      </Row>
      <Row name="Kind">
        <Select
          label="Kind"
          value={kind}
          choices={[...new Set([...KINDS, kind])].map((each) => [each, words(MotionKind[each])])}
          disabled={!mayEdit(block.library)}
          onChange={(kind) => setInfo([block], (what) => `Change the kind of ${what}`, { kind })}
        />
      </Row>
    </>
  );
}

function Facts({ block, skeletons }: { block: DataBlock; skeletons: SkeletonData[] }) {
  const { data, info } = block;
  return (
    <Section title="About">
      {data.case === "animation" && <MotionFacts block={block} animation={data.value} />}
      {skeletons.map(({ id, name, joints }) => (
        <Row key={id} name="Skeleton">
          <a class="clipped" href={href("", { fits: id })} title="Find the clips that fit it">
            {name}
          </a>
          <span class="dim unbroken">{count(joints.length, "joint")}</span>
        </Row>
      ))}
      <Row name="Library">
        <a class="clipped" href={href("", { library: block.library })}>
          {block.library}
        </a>
      </Row>
      <Row name="Author">{info?.author}</Row>
      <Row name="Created">{exactTime(block.createTime)}</Row>
      {info?.origin?.path && (
        <Row name="From">
          <span class="clipped" title={info.origin.path}>
            {info.origin.path.split(/[/\\]/).at(-1)}
          </span>
        </Row>
      )}
      <Row name="Used by">
        {block.userCount > 0n ? (
          <a href={clipHref(block.id, { panel: "links" })}>{count(block.userCount, "use")}</a>
        ) : (
          "Nothing"
        )}
      </Row>
    </Section>
  );
}

export function InfoPanel({ id }: { id: string }) {
  const loader = useLoader(() => {
    const read = { minRevision: revisionOf(id) };
    return async () => {
      const { dataBlock: block } = await api.library.getDataBlock({ dataBlock: id, read });
      return block && { block, skeletons: await skeletonsOf(block) };
    };
  }, [id]);
  return (
    <Loaded from={loader}>
      {(loaded) =>
        loaded && (
          <>
            <Filing block={loaded.block} />
            <Versions clip={loaded.block} />
            <Facts {...loaded} />
          </>
        )
      }
    </Loaded>
  );
}
