import { create } from "@bufbuild/protobuf";
import { useSignal } from "@preact/signals";
import { Scissors, Trash2 } from "lucide-preact";
import { Latest, type Reference } from "pegbar/v1/reference_pb";
import { FadeShape, Hold, PlacementSchema, type Strip, StripSchema } from "pegbar/v1/strip_pb";
import { api } from "../api/client";
import { edit, type Reference as NewReference, referenceTo } from "../api/messages";
import { whenText } from "../panels/links";
import { useVersions } from "../panels/versions";
import { revisionOf } from "../state/live";
import { useLoader } from "../state/loader";
import { clipHref } from "../state/route";
import {
  Button,
  Check,
  type Choices,
  NumberField,
  Row,
  Section,
  Select,
  TextField,
} from "../ui/controls";
import { words } from "../ui/format";
import type { Editor } from "./editor";
import { deleteStrip, type StripValues, stripEdit, stripName } from "./layer_edits";
import { DEGREES } from "./outline";
import { AXES } from "./values";

const { LINEAR, SMOOTH, EASE_IN, EASE_OUT } = FadeShape;
const SHAPES: Choices<FadeShape> = [LINEAR, SMOOTH, EASE_IN, EASE_OUT].map((shape) => [
  shape,
  words(FadeShape[shape]),
]);
const HOLDS: Choices<Hold> = [
  [Hold.NONE, "Nothing"],
  [Hold.FORWARD, "The last pose"],
  [Hold.BOTH, "The first and last poses"],
];

interface SettingsProps {
  editor: Editor;
  strip: Strip;
  disabled: boolean;
}

interface StripProps extends SettingsProps {
  set: (what: string, values: StripValues, fit?: boolean) => Promise<boolean>;
}

/**
 * The strip with the changes that are on their way. A placement or a fade is sent whole, so the
 * next change to one must start from those.
 */
function usePendingChanges({ editor, strip, disabled }: SettingsProps): StripProps {
  const pending = useSignal<StripValues[]>([]);
  const set: StripProps["set"] = async (what, values, fit) => {
    pending.value = [...pending.value, values];
    const message = `Change the ${what} of ${stripName(editor, strip)}`;
    const isSaved = await editor.change(message, stripEdit(editor, strip, values, fit));
    pending.value = pending.value.filter((other) => other !== values);
    return isSaved;
  };
  const { $typeName: _, ...stored } = strip;
  const shown = create(StripSchema, Object.assign(stored, ...pending.value));
  return { editor, strip: shown, disabled, set };
}

function Source({ editor, strip, disabled, source }: StripProps & { source: Reference }) {
  const id = source.dataBlock;
  const block = useLoader(() => {
    revisionOf(id);
    return () => api.library.getDataBlock({ dataBlock: id });
  }, [id]).data.value?.dataBlock;
  const versions = useVersions(id).data.value?.newestFirst ?? [];
  const latest = (value: Latest): NewReference => ({
    dataBlock: id,
    when: { case: "latest", value },
  });
  const published = versions.length > 0 ? [latest(Latest.PUBLISHED), latest(Latest.APPROVED)] : [];
  const options = [
    { dataBlock: id },
    ...published,
    ...versions.map(({ number }) => referenceTo(id, `v${number}`)),
  ];
  const byText = new Map(options.map((option) => [whenText(option), option]));
  const choose = (text: string) => {
    const values = { content: { case: "animation" as const, value: { source: byText.get(text) } } };
    const change = edit("updateStrip", {
      animation: editor.id,
      strip: strip.id,
      values,
      updateMask: { paths: ["animation.source"] },
    });
    return editor.change(`Change which state ${stripName(editor, strip)} plays`, change);
  };
  const choices = [...new Set([...byText.keys(), whenText(source)])].map(
    (text) => [text, words(text)] as const,
  );
  return (
    <>
      <Row name="Plays">
        <a class="clipped" href={clipHref(id)}>
          {block?.name ?? "…"}
        </a>
      </Row>
      <Row name="Link">
        <Select
          label="Link"
          value={whenText(source)}
          choices={choices}
          disabled={disabled}
          onChange={choose}
        />
      </Row>
    </>
  );
}

function FadeRow({ end, ...props }: StripProps & { end: "fadeIn" | "fadeOut" }) {
  const { length, shape = FadeShape.UNSPECIFIED } = props.strip[end] ?? {};
  const name = end === "fadeIn" ? "Fade in" : "Fade out";
  const set = (fade: { length?: number; shape: FadeShape }) => props.set("fade", { [end]: fade });
  return (
    <Row name={name}>
      <NumberField
        label={`${name}, in frames`}
        placeholder="Auto"
        value={length}
        disabled={props.disabled}
        onCommit={(length) => set({ length, shape })}
        onClear={() => set({ shape })}
      />
      <Select
        label={`${name} shape`}
        value={shape || LINEAR}
        choices={SHAPES}
        disabled={props.disabled}
        onChange={(shape) => set({ length, shape })}
      />
    </Row>
  );
}

function Timing(props: StripProps) {
  const { strip, disabled, set } = props;
  return (
    <>
      <Row name="Frames">
        <NumberField
          label="Start"
          placeholder="Open"
          value={strip.start}
          disabled={disabled}
          onCommit={(start) => set("start", { start })}
        />
        <span class="dim">to</span>
        <NumberField
          label="End"
          placeholder="Open"
          value={strip.end}
          disabled={disabled}
          onCommit={(end) => set("end", { end })}
        />
      </Row>
      <FadeRow end="fadeIn" {...props} />
      <FadeRow end="fadeOut" {...props} />
      <Row name="Speed">
        <NumberField
          label="Speed"
          value={strip.speed ?? 1}
          digits={3}
          disabled={disabled}
          onCommit={(speed) => set("speed", { speed })}
        />
        <span class="dim">Repeat</span>
        <NumberField
          label="Repeat"
          value={strip.repeat ?? 1}
          disabled={disabled}
          onCommit={(repeat) => set("repeats", { repeat }, true)}
        />
      </Row>
      <Row name="Holds">
        <Select
          label="Holds"
          value={strip.hold || Hold.NONE}
          choices={HOLDS}
          disabled={disabled}
          onChange={(hold) => set("hold", { hold })}
        />
      </Row>
    </>
  );
}

function Placing({ strip, disabled, set }: StripProps) {
  const { $typeName: _, ...placement } = strip.placement ?? create(PlacementSchema);
  const place = (values: Partial<typeof placement>) =>
    set("placement", { placement: { ...placement, ...values } });
  const location = [0, 1, 2].map((axis) => placement.location[axis] ?? 0);
  const check = (text: string, checked: boolean, change: (isOn: boolean) => void) => (
    <Check checked={checked} disabled={disabled} onChange={change}>
      {text}
    </Check>
  );
  return (
    <>
      <Row name="Moved by">
        {AXES.map((name, axis) => (
          <NumberField
            key={name}
            label={`Move along ${name}`}
            value={location[axis]}
            disabled={disabled}
            onCommit={(to) => place({ location: location.with(axis, to) })}
          />
        ))}
      </Row>
      <Row name="Turned by">
        <NumberField
          label="Turn, in degrees"
          value={placement.heading * DEGREES}
          disabled={disabled}
          onCommit={(to) => place({ heading: to / DEGREES })}
        />
        <span class="dim">degrees</span>
      </Row>
      <div class="checks">
        {check("Reverse", strip.reverse, (reverse) => set("direction", { reverse }))}
        {check("Mute", strip.mute, (mute) => set("mute", { mute }))}
        {check("Repeats travel", placement.travel, (travel) => place({ travel }))}
        {check("Start at the origin", placement.fromOrigin, (fromOrigin) => place({ fromOrigin }))}
      </div>
    </>
  );
}

export function StripSettings(given: SettingsProps) {
  const props = usePendingChanges(given);
  const { editor, strip, disabled } = props;
  const source = strip.content.case === "animation" ? strip.content.value.source : undefined;
  const split = () => {
    const frame = editor.playhead.frame.peek();
    void editor.change(
      `Split ${stripName(editor, strip)} on frame ${frame}`,
      edit("splitStrip", { animation: editor.id, strip: strip.id, frame }),
    );
  };
  const actions = (
    <div class="line">
      <Button
        icon={Scissors}
        look="quiet"
        label="Split at the playhead"
        disabled={disabled}
        onClick={split}
      />
      <Button
        icon={Trash2}
        look="quiet"
        label="Delete the strip"
        disabled={disabled}
        onClick={() => deleteStrip(editor, strip)}
      />
    </div>
  );
  return (
    <Section title="Strip" action={actions}>
      <Row name="Name">
        <TextField
          label="Strip name"
          value={strip.name}
          disabled={disabled}
          onCommit={(name) => props.set("name", { name })}
        />
      </Row>
      {source && <Source {...props} source={source} />}
      <Timing {...props} />
      <Placing {...props} />
    </Section>
  );
}
