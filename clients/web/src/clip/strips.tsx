// A layer's strips on the timeline, to move, trim and fade.
import { useSignal } from "@preact/signals";
import { Pin, Repeat } from "lucide-preact";
import type { Strip } from "pegbar/v1/strip_pb";
import type { KeyMark } from "pegbar/v1/timeline_service_pb";
import type { JSX } from "preact";
import { type Edit, edit, type Span } from "../api/messages";
import { clipHref, go, parameter, setParameters } from "../state/route";
import { clamp, decimal, hueOf } from "../ui/format";
import { beginDrag, dispatch } from "../ui/input";
import type { Editor } from "./editor";
import { deleteStrip, stripEdit, stripName } from "./layer_edits";
import { Marks } from "./marks";
import type { LayerRow } from "./outline";
import { percent, shareOf } from "./ruler";

const SNAP_PIXELS = 6;

type Grip = "body" | "start" | "end" | "fadeIn" | "fadeOut";
const VERBS: Record<Grip, string> = {
  body: "Move",
  start: "Trim",
  end: "Trim",
  fadeIn: "Fade in",
  fadeOut: "Fade out",
};

/** In frames. An open end is infinite. */
interface Shape {
  start: number;
  end: number;
  fadeIn: number;
  fadeOut: number;
}

function endsOf({ start, end }: Strip): Span {
  return { start: start ?? Number.NEGATIVE_INFINITY, end: end ?? Number.POSITIVE_INFINITY };
}

/** A fade without a length is drawn over the overlap, where the strips cross-fade. */
function shapeOf(strip: Strip, neighbours: Strip[]): Shape {
  const { start, end } = endsOf(strip);
  const others = neighbours.filter((other) => other !== strip && !other.mute).map(endsOf);
  const before = others.filter((other) => other.start < start && other.end < end);
  const after = others.filter((other) => other.start > start && other.end > end);
  return {
    start,
    end,
    fadeIn: strip.fadeIn?.length ?? Math.max(0, ...before.map((other) => other.end - start)),
    fadeOut: strip.fadeOut?.length ?? Math.max(0, ...after.map((other) => end - other.start)),
  };
}

/** The shape after a grip has moved by some frames, and the edit that makes it so. */
function reshape(
  editor: Editor,
  strip: Strip,
  from: Shape,
  grip: Grip,
  frames: number,
  layer = "",
): [Shape, Edit] {
  const { start, end } = from;
  if (grip === "body") {
    const move = edit("moveStrip", {
      animation: editor.id,
      strip: strip.id,
      offset: frames,
      layer,
    });
    return [{ ...from, start: start + frames, end: end + frames }, move];
  }
  if (grip === "start" || grip === "end") {
    const trim =
      grip === "start"
        ? { start: Math.min(start + frames, end - 1) }
        : { end: Math.max(end + frames, start + 1) };
    return [{ ...from, ...trim }, stripEdit(editor, strip, trim)];
  }
  const length = clamp(
    Math.round(from[grip] + (grip === "fadeIn" ? frames : -frames)),
    0,
    end - start,
  );
  return [
    { ...from, [grip]: length },
    stripEdit(editor, strip, { [grip]: { length, shape: strip[grip]?.shape } }),
  ];
}

/** Whole frames, or what brings a moving edge onto the playhead or the edge of another strip. */
function snapped(editor: Editor, strip: Strip, grip: Grip, frames: number, reach: number): number {
  const { start, end } = endsOf(strip);
  const edges = { body: [start, end], start: [start], end: [end], fadeIn: [], fadeOut: [] }[grip];
  const others = editor.rows
    .peek()
    .flatMap(({ strips }) => strips.filter(({ id }) => id !== strip.id));
  const stops = [
    editor.playhead.frame.peek(),
    ...others.flatMap((other) => [other.start ?? [], other.end ?? []].flat()),
  ];
  const shifts = edges.flatMap((edge) => stops.map((stop) => stop - edge));
  return shifts.find((shift) => Math.abs(shift - frames) < reach) ?? Math.round(frames);
}

interface StripProps {
  editor: Editor;
  row: LayerRow;
  strip: Strip;
}

function useStripDrag({ editor, row, strip }: StripProps) {
  const held = useSignal<{ shape: Shape; lift: number } | undefined>(undefined);
  // A drag may begin before the outline shows the one before.
  const stored = held.value?.shape ?? shapeOf(strip, row.strips);
  const select = () => setParameters({ layer: row.layer.id, strip: strip.id, panel: "layer" });
  const cancel = () => {
    held.value = undefined;
    editor.cancelDrag();
  };
  const land = async (grip: Grip, change: Edit) => {
    await editor.change(`${VERBS[grip]} ${stripName(editor, strip)}`, change);
    if (!editor.isDrafting.peek()) held.value = undefined;
  };
  const grab = (grip: Grip) => (event: JSX.TargetedPointerEvent<HTMLElement>) => {
    const lane = event.currentTarget.closest(".lane")?.getBoundingClientRect();
    const { start, end } = editor.window.peek();
    const perPixel = (end - start) / (lane?.width ?? 1);
    let change: Edit | undefined;
    const move = (x: number, _y: number, { clientX, clientY, altKey }: PointerEvent) => {
      if (!editor.mayChange(row)) return;
      const frames = snapped(
        editor,
        strip,
        grip,
        x * perPixel,
        altKey ? 0 : SNAP_PIXELS * perPixel,
      );
      const over = document
        .elementsFromPoint(clientX, clientY)
        .find((each) => each.matches("[data-layer]"));
      const onto =
        grip === "body" && over instanceof HTMLElement && over.dataset.layer !== row.layer.id
          ? over
          : undefined;
      const [shape, made] = reshape(editor, strip, stored, grip, frames, onto?.dataset.layer);
      change = frames !== 0 || onto ? made : undefined;
      held.value = { shape, lift: onto ? onto.getBoundingClientRect().top - (lane?.top ?? 0) : 0 };
      editor.preview(made);
    };
    beginDrag(event, {
      move,
      cancel,
      click: select,
      end: () => (change ? land(grip, change) : cancel()),
    });
  };
  const nudge = (frames: number) => () =>
    land("body", reshape(editor, strip, stored, "body", frames)[1]);
  const keys = {
    "Alt+ArrowLeft": nudge(-1),
    "Alt+ArrowRight": nudge(1),
    Delete: () => void deleteStrip(editor, strip),
  };
  return {
    ...(held.value ?? { shape: stored, lift: 0 }),
    isHeld: held.value !== undefined,
    grab,
    select,
    keys,
  };
}

interface GripsProps {
  end: Grip;
  fade: Grip;
  at: string;
  grab: ReturnType<typeof useStripDrag>["grab"];
}

function Grips({ end, fade, at, grab }: GripsProps) {
  return (
    <>
      <i class={`grip ${end}`} title="Trim" onPointerDown={grab(end)} />
      <i
        class={`knob ${end === "start" ? "in" : "out"}`}
        title={VERBS[fade]}
        style={{ left: at }}
        onPointerDown={grab(fade)}
      />
    </>
  );
}

function StripBar(props: StripProps) {
  const { editor, row, strip } = props;
  const { shape, lift, isHeld, grab, select, keys } = useStripDrag(props);
  const shown = editor.window.value;
  const margin = (shown.end - shown.start) / 50;
  const [start, end] = [
    Math.max(shape.start, shown.start - margin),
    Math.min(shape.end, shown.end + margin),
  ];
  if (start > end) return null;
  const within = (frame: number) => percent(clamp((frame - start) / (end - start || 1), 0, 1));
  const [fadedIn, fadingOut] = [
    within(shape.start + shape.fadeIn),
    within(shape.end - shape.fadeOut),
  ];
  const source = strip.content.case === "animation" ? strip.content.value.source : undefined;
  const isEditable = editor.mayChange(row);
  const name = stripName(editor, strip);
  const frames = [shape.start, shape.end]
    .map((frame) => (Number.isFinite(frame) ? decimal(frame) : "…"))
    .join(" to ");
  return (
    <button
      type="button"
      class={`strip ${strip.mute ? "muted" : ""} ${isHeld ? "held" : ""} ${isEditable ? "editable" : ""}`}
      aria-label={`Strip ${name}, frames ${frames}`}
      aria-pressed={parameter("strip") === strip.id}
      style={{
        left: percent(shareOf(start, shown)),
        width: percent((end - start) / (shown.end - shown.start)),
        translate: `0 ${lift}px`,
        "--hue": hueOf(name),
      }}
      onPointerDown={grab("body")}
      onClick={({ detail }) => detail === 0 && select()}
      onDblClick={() => source && go(clipHref(source.dataBlock))}
      onKeyDown={(event) => isEditable && dispatch(event, keys)}
    >
      <i class="fade in" style={{ width: fadedIn }} />
      <i class="fade out" style={{ left: fadingOut }} />
      <span class="strip-name">
        {source?.when.case && <Pin size={11} />}
        {(strip.loop || (strip.repeat ?? 1) > 1) && <Repeat size={11} />}
        <span class="clipped">{name}</span>
        {isHeld && <span>{frames}</span>}
      </span>
      {isEditable && start === shape.start && (
        <Grips end="start" fade="fadeIn" at={fadedIn} grab={grab} />
      )}
      {isEditable && end === shape.end && (
        <Grips end="end" fade="fadeOut" at={fadingOut} grab={grab} />
      )}
    </button>
  );
}

/** The keyframe strip that each layer starts with has no ends, and shows only as its keys. */
export function isEndless({ content, start, end }: Strip): boolean {
  return content.case === "keyframe" && start === undefined && end === undefined;
}

export function Strips({
  editor,
  row,
  marks,
}: {
  editor: Editor;
  row: LayerRow;
  marks: KeyMark[];
}) {
  const bars = row.strips.filter((strip) => !isEndless(strip));
  const isCovered = (frame: number) =>
    bars.map(endsOf).some(({ start, end }) => frame >= start - 1 && frame <= end + 1);
  return (
    <>
      <Marks
        marks={marks.filter(({ frames }) => !isCovered(frames?.start ?? 0))}
        shown={editor.window.value}
      />
      {bars.map((strip) => (
        <StripBar key={strip.id} editor={editor} row={row} strip={strip} />
      ))}
    </>
  );
}
