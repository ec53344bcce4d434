import { Lock, LockOpen, Pin, RefreshCw, X } from "lucide-preact";
import { revisionOf } from "../state/live";
import { parameter, setParameters } from "../state/route";
import { Button, Check, type Choices, NumberField, Row, Section, Select } from "../ui/controls";
import { count, decimal } from "../ui/format";
import { Cautions } from "../ui/states";
import type { Editor } from "./editor";
import { GHOST_COLOURS, GHOST_FILTERS, ghostOptions } from "./ghosts";

const MODES: Choices<string> = [
  ["", "None"],
  ["around", "Around the playhead"],
  ["range", "Over the whole range"],
];
const FILTERS: Choices<string> = Object.entries(GHOST_FILTERS).map(([value, { text }]) => [
  value,
  text,
]);
const SPREADS: Choices<string> = [
  ["", "In place"],
  ["screen", "Across the screen"],
  ["side", "Sideways in the world"],
  ["depth", "Forward in the world"],
];

/** Changing any setting also shows the ghosts. */
function set(changes: Record<string, string | string[]>): void {
  setParameters({ ghosts: parameter("ghosts") || "around", ...changes });
}

function Shown({ editor }: { editor: Editor }) {
  return (
    <>
      <div class="chips wrapping">
        {editor.ghosts.data.value?.views.map(({ frame, colour }) => (
          <Button
            key={frame}
            look="small"
            label={`Go to the ghost on frame ${decimal(frame)}`}
            onClick={() => editor.playhead.seek(frame)}
          >
            <i class="swatch" style={{ background: colour }} />
            {decimal(frame)}
          </Button>
        ))}
      </div>
      <Cautions lines={editor.ghosts.data.value?.problems ?? []} />
    </>
  );
}

function Frames({ editor }: { editor: Editor }) {
  const { mode, before, after, step, countsKeys } = ghostOptions(editor);
  const number = (name: string) => (value: number) => set({ [name]: String(value) });
  return (
    <Section title="Ghosts">
      <Row name="Show">
        <Select
          label="Show ghosts"
          value={mode}
          choices={MODES}
          onChange={(ghosts) => setParameters({ ghosts })}
        />
      </Row>
      {mode !== "range" && (
        <Row name="How many">
          <i class="swatch" style={{ background: GHOST_COLOURS.before }} />
          <NumberField label="Ghosts before" value={before} onCommit={number("before")} />
          <i class="swatch" style={{ background: GHOST_COLOURS.after }} />
          <NumberField label="Ghosts after" value={after} onCommit={number("after")} />
        </Row>
      )}
      <Row name="On">
        <Select
          label="Ghosts on"
          value={parameter("only")}
          choices={FILTERS}
          onChange={(only) => set({ only, step: "" })}
        />
      </Row>
      <Row name="Every">
        <NumberField label="Step" value={step} onCommit={number("step")} />
        <span class="dim grow">{countsKeys ? "keys" : "frames"}</span>
      </Row>
      <Row name="Spread">
        <Select
          label="Spread"
          value={parameter("spread")}
          choices={SPREADS}
          onChange={(spread) => set({ spread })}
        />
      </Row>
      <Check
        checked={Boolean(parameter("part"))}
        onChange={(isOn) => set({ part: isOn ? "1" : "" })}
      >
        Only the selected joints and below
      </Check>
      <Shown editor={editor} />
    </Section>
  );
}

function Locks({ editor }: { editor: Editor }) {
  const { lock, pinned } = ghostOptions(editor);
  const stale = editor.ghosts.data.value?.staleCount ?? 0;
  const lockNow = () => set({ lock: String(revisionOf(editor.id)) });
  const pin = (frames: number[]) => set({ pin: [...new Set(frames)].map(String) });
  return (
    <Section title="Locks">
      <p class={stale > 0 ? "caution" : "dim"} role="status">
        {lock === undefined && "Lock the ghosts to keep this motion on show while you change it."}
        {lock !== undefined &&
          `Locked at r${lock}. ${stale > 0 ? `${count(stale, "ghost is", "ghosts are")} out of date.` : "Nothing has moved since."}`}
      </p>
      <div class="chips wrapping">
        {lock === undefined ? (
          <Button icon={Lock} disabled={Boolean(editor.state)} onClick={lockNow}>
            Lock the ghosts
          </Button>
        ) : (
          <>
            <Button icon={RefreshCw} onClick={lockNow}>
              Refresh
            </Button>
            <Button icon={LockOpen} onClick={() => setParameters({ lock: "" })}>
              Unlock
            </Button>
          </>
        )}
        <Button
          icon={Pin}
          hint="Keep a ghost on this frame"
          onClick={() => pin([...pinned, editor.playhead.frame.peek()])}
        >
          Pin frame
        </Button>
        {pinned.map((frame) => (
          <span key={frame} class="chip">
            {frame}
            <Button
              icon={X}
              look="quiet"
              label={`Unpin frame ${frame}`}
              onClick={() => pin(pinned.filter((other) => other !== frame))}
            />
          </span>
        ))}
      </div>
    </Section>
  );
}

export function GhostPanel({ editor }: { editor: Editor }) {
  return (
    <>
      <Frames editor={editor} />
      <Locks editor={editor} />
      <Section title="Trails">
        <Check
          checked={Boolean(parameter("trails"))}
          onChange={(isOn) => setParameters({ trails: isOn ? "1" : "" })}
        >
          Show trails
        </Check>
        <p class="dim">
          They follow the selected joints, or else the hands and feet, with a dot on each key.
        </p>
        <div class="line dim">
          Slow <i class="speed-scale grow" /> Fast
        </div>
      </Section>
    </>
  );
}
