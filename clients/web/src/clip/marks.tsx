// Keys as marks, and held values as bars.
import { ChannelKind } from "pegbar/v1/channel_pb";
import { KeyType } from "pegbar/v1/key_type_pb";
import type { KeyMark, ValueBar } from "pegbar/v1/timeline_service_pb";
import { api } from "../api/client";
import type { Span } from "../api/messages";
import { useLoader } from "../state/loader";
import { clamp, decimal, hueOf } from "../ui/format";
import { percent, shareOf } from "./ruler";

/** Keys this close, as a share of the timeline, join into a run if there are this many in a row. */
const RUN_GAP = 1 / 70;
const SHORTEST_RUN = 6;

interface Run extends Span {
  type: KeyType;
}

/** One for each key that stands apart, and one for each stretch of dense keys. */
export function runsOf(marks: KeyMark[], shown: Span): Run[] {
  const sorted = marks
    .map(({ frames, type }) => ({ start: frames?.start ?? 0, end: frames?.end ?? 0, type }))
    .sort((a, b) => a.start - b.start);
  const groups: Run[][] = [];
  for (const mark of sorted) {
    const group = groups.at(-1);
    const last = group?.at(-1);
    if (last?.start === mark.start && last.end === mark.end) continue;
    if (last && mark.start - last.end < RUN_GAP * (shown.end - shown.start)) group?.push(mark);
    else groups.push([mark]);
  }
  return groups.flatMap((group) => {
    if (group.length < SHORTEST_RUN) return group;
    return [
      {
        start: group[0]?.start ?? 0,
        end: Math.max(...group.map(({ end }) => end)),
        type: KeyType.KEY,
      },
    ];
  });
}

interface MarksProps {
  marks: KeyMark[];
  shown: Span;
  /** The frame whose mark is chosen. */
  chosen?: number;
  onPress?: (frame: number, event: PointerEvent) => void;
}

export function Marks({ marks, shown, chosen, onPress }: MarksProps) {
  return runsOf(marks, shown).map(({ start, end, type }) => {
    const left = percent(shareOf(start, shown));
    if (end > start) {
      const width = percent((end - start) / (shown.end - shown.start));
      return (
        <i
          key={start}
          class="run"
          title={`Keys from ${decimal(start)} to ${decimal(end)}`}
          style={{ left, width }}
        />
      );
    }
    return (
      <i
        key={start}
        class={`mark ${KeyType[type].toLowerCase()} ${start === chosen ? "chosen" : ""}`}
        title={`Key on frame ${decimal(start)}`}
        style={{ left }}
        onPointerDown={(event) => onPress?.(start, event)}
      />
    );
  });
}

/** The name of the data-block that an ID chooser holds. */
export function ChosenName({ id }: { id: string }) {
  const name = useLoader(
    () => async () => (await api.library.getDataBlock({ dataBlock: id })).dataBlock?.name,
    [id],
  );
  return name.data.value ?? "…";
}

function textOf({ kind, number, name }: ValueBar) {
  if (kind === ChannelKind.BOOL) return number ? "On" : "Off";
  if (kind === ChannelKind.INT) return String(number);
  if (name && kind === ChannelKind.ID_CHOOSER) return <ChosenName id={name} />;
  return name || "None";
}

export function Bars({ bars, shown }: { bars: ValueBar[]; shown: Span }) {
  return bars.map((bar) => {
    const [start = 0, end = 0] = [bar.frames?.start, bar.frames?.end].map((frame) =>
      clamp(shareOf(frame ?? 0, shown), 0, 1),
    );
    const isBlank = bar.kind !== ChannelKind.INT && !bar.number && !bar.name;
    return (
      <span
        key={bar.path + start}
        class={`bar clipped ${isBlank ? "blank" : ""}`}
        style={{
          left: percent(start),
          width: percent(end - start),
          "--hue": hueOf(bar.name || String(bar.number)),
        }}
      >
        {textOf(bar)}
        {bar.mixed && "…"}
      </span>
    );
  });
}
