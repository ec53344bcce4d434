// The time axis that the mixer, the dope sheet and the curves share.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Span } from "../api/messages";
import { Avatar } from "../ui/controls";
import { clamp, decimal } from "../ui/format";
import { beginDrag, useSize } from "../ui/input";
import type { Editor } from "./editor";
import { othersHere } from "./team";

/** How far across the timeline a frame lies, from 0 to 1. */
export function shareOf(frame: number, { start, end }: Span): number {
  return (frame - start) / (end - start);
}

export function percent(share: number): string {
  return `${(share * 100).toFixed(3)}%`;
}

/** The frame under the pointer, on an element as wide as the timeline. */
export function frameAt(clientX: number, lane: Element, { start, end }: Span): number {
  const { left, width } = lane.getBoundingClientRect();
  return start + ((clientX - left) / width) * (end - start);
}

/** Round values from `start` to `end`, about that many. */
export function ticksOf({ start, end }: Span, count: number, finest = 0): number[] {
  const rough = Math.max((end - start) / Math.max(count, 1), finest);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(start / step);
  return Array.from(
    { length: Math.floor(end / step) - first + 1 },
    (_, index) => (first + index) * step,
  );
}

/** Moves the playhead with a press and a drag. */
export function scrub(editor: Editor, event: JSX.TargetedPointerEvent<Element>): void {
  if (event.button !== 0) return;
  const lane = event.currentTarget;
  const seek = ({ clientX }: PointerEvent) => {
    const shown = editor.window.peek();
    editor.playhead.seek(clamp(frameAt(clientX, lane, shown), shown.start, shown.end));
  };
  // What was being typed belongs to the frame that is left.
  if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur();
  seek(event);
  beginDrag(event, { move: (_x, _y, moved) => seek(moved) });
}

export function zoomBy(editor: Editor, factor: number, about = editor.playhead.frame.peek()): void {
  const { start, end } = editor.window.peek();
  const scale = clamp((end - start) * factor, 6, 1e7) / (end - start);
  editor.zoom.value = {
    start: about + (start - about) * scale,
    end: about + (end - about) * scale,
  };
}

/** Pans sideways, and zooms over the ruler or with Ctrl. Any other turn scrolls the rows. */
function followWheel(editor: Editor, event: WheelEvent, ruler: Element, width: number): void {
  const shown = editor.window.peek();
  const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (sideways) {
    const frames = ((event.deltaX || event.deltaY) / width) * (shown.end - shown.start);
    editor.zoom.value = { start: shown.start + frames, end: shown.end + frames };
  } else if (event.ctrlKey || event.metaKey || ruler.contains(event.target as Node)) {
    zoomBy(
      editor,
      Math.exp(clamp(event.deltaY, -50, 50) / 200),
      frameAt(event.clientX, ruler, shown),
    );
  } else {
    return;
  }
  event.preventDefault();
}

function Needle({ editor }: { editor: Editor }) {
  const frame = editor.playhead.frame.value;
  return (
    <div class="needle" style={{ left: percent(shareOf(frame, editor.window.value)) }}>
      <span>{frame}</span>
    </div>
  );
}

function Colleagues({ editor }: { editor: Editor }) {
  return othersHere(editor.id).map(
    ({ id, user, playhead }) =>
      playhead !== undefined && (
        <div
          key={user + id}
          class="colleague"
          style={{ left: percent(shareOf(playhead, editor.window.value)) }}
        >
          <Avatar user={user} hint={`${user} is on frame ${decimal(playhead)}`} />
        </div>
      ),
  );
}

interface TimelineProps {
  editor: Editor;
  /** Above the names, beside the ruler. */
  corner: ComponentChildren;
  look: string;
  children: ComponentChildren;
}

/** A ruler over rows that each have a `.head` and a `.lane`. */
export function Timeline({ editor, corner, look, children }: TimelineProps) {
  const ruler = useRef<HTMLDivElement>(null);
  const { width } = useSize(ruler);
  // Lanes end at their scroll bar, whose width is the system's.
  useLayoutEffect(() => {
    const whole = ruler.current?.closest<HTMLElement>(".timeline");
    const rows = whole?.querySelector<HTMLElement>(".timeline-rows");
    if (rows) whole?.style.setProperty("--gutter", `${rows.offsetWidth - rows.clientWidth}px`);
  }, [width]);
  const shown = editor.window.value;
  const range = editor.playhead.range.value;
  const ticks = ticksOf(shown, width / 64, 1).map((frame) => ({
    frame,
    left: percent(shareOf(frame, shown)),
  }));
  const wheel = (event: WheelEvent) =>
    ruler.current && followWheel(editor, event, ruler.current, width);
  return (
    <div class={`timeline ${look}`} onWheel={wheel}>
      <div class="timeline-top">
        <div class="head">{corner}</div>
        <div ref={ruler} class="ruler" onPointerDown={(event) => scrub(editor, event)}>
          {ticks.map(({ frame, left }) => (
            <span key={frame} style={{ left }}>
              {frame}
            </span>
          ))}
        </div>
      </div>
      <div class="timeline-under">
        <div
          class="outside"
          style={{ left: 0, width: percent(clamp(shareOf(range.start, shown), 0, 1)) }}
        />
        <div
          class="outside"
          style={{ right: 0, left: percent(clamp(shareOf(range.end, shown), 0, 1)) }}
        />
        {ticks.map(({ frame, left }) => (
          <i key={frame} style={{ left }} />
        ))}
      </div>
      {children}
      <div class="timeline-over">
        <Colleagues editor={editor} />
        <Needle editor={editor} />
      </div>
    </div>
  );
}
