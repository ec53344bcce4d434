// The property sheet of the selected joint, and why its values are what they are.
import { useSignal } from "@preact/signals";
import { Diamond, MousePointerClick } from "lucide-preact";
import { ChannelKind } from "pegbar/v1/channel_pb";
import { api } from "../api/client";
import { jointPath } from "../api/messages";
import { useLoader } from "../state/loader";
import { setParameters } from "../state/route";
import { Button, Check, NumberField, Row, Section, Select, TextField } from "../ui/controls";
import { beginDrag } from "../ui/input";
import { Empty, Loaded } from "../ui/states";
import type { Editor } from "./editor";
import { Explanation } from "./explanation";
import { ChosenName } from "./marks";
import { componentPath, propertyName, propertyOf, ROTATION, type Target, unitOf } from "./outline";
import {
  AXES,
  keyEdit,
  keyTransform,
  type Property,
  propertiesOver,
  sourceOf,
  type Wanted,
} from "./values";

interface PropertyProps {
  editor: Editor;
  target: Target;
  shown: Property;
  disabled: boolean;
  /** Resolves once `shown` is up to date. */
  settled: () => Promise<void>;
}

async function keyNow({ editor, target, shown, settled }: PropertyProps, values: Wanted[]) {
  editor.playhead.pause();
  const frame = editor.playhead.frame.peek();
  const message = `Key ${propertyName(shown.property).toLowerCase()} of ${target.name} on frame ${frame}`;
  const isSaved = await editor.change(
    message,
    keyEdit(editor, target, frame, values, values.length > 0 ? [] : [shown.path]),
  );
  await settled();
  return isSaved;
}

/** How much a pixel of a drag changes a shown value. */
function sensitivity({ editor, shown }: PropertyProps): number {
  if (shown.property === ROTATION) return 0.5;
  if (shown.kind === ChannelKind.INT) return 0.1;
  const stageUnit = 1 / (editor.footage.rig.data.peek()?.basis.getMaxScaleOnAxis() ?? 1);
  return shown.property === "location" ? stageUnit / 400 : 0.01;
}

/** A number to type in, or to drag by its letter. */
function Component({ index, ...props }: PropertyProps & { index: number }) {
  const { editor, target, shown, disabled } = props;
  const numbers = shown.values[0] ?? [];
  const unit = unitOf(shown.property);
  const value = (numbers[index] ?? 0) * unit;
  const held = useSignal<number | undefined>(undefined);
  const wanted = (to: number) => [
    { path: componentPath(shown.path, index, numbers.length), numbers: [to / unit] },
  ];
  const grab = (event: PointerEvent) => {
    if (disabled) return;
    editor.playhead.pause();
    const move = (x: number, _y: number, { shiftKey }: PointerEvent) => {
      const to = value + x * sensitivity(props) * (shiftKey ? 0.1 : 1);
      held.value = shown.kind === ChannelKind.INT ? Math.round(to) : to;
      editor.preview(keyEdit(editor, target, editor.playhead.frame.peek(), wanted(held.value)));
    };
    const release = () => {
      held.value = undefined;
    };
    const cancel = () => {
      release();
      editor.cancelDrag();
    };
    beginDrag(event, {
      move,
      cancel,
      end: () => keyNow(props, wanted(held.value ?? value)).then(release),
    });
  };
  const letter = numbers.length === 3 ? AXES[index] : numbers.length > 1 ? String(index) : "";
  return (
    <div class={`component axis-${numbers.length === 3 ? index : 3}`}>
      <span
        class={disabled ? "" : "draggable"}
        title={disabled ? undefined : "Drag to change"}
        onPointerDown={grab}
      >
        {letter || "↔"}
      </span>
      <NumberField
        label={`${propertyName(shown.property)} ${letter}`.trim()}
        value={held.value ?? value}
        digits={Math.abs(value) >= 100 || unit !== 1 ? 1 : 3}
        disabled={disabled}
        onCommit={(to) => keyNow(props, wanted(to))}
      />
    </div>
  );
}

function Fields(props: PropertyProps) {
  const { path, kind, values, names, property } = props.shown;
  const numbers = values[0] ?? [];
  const name = names[numbers[0] ?? 0] ?? "";
  if (kind === ChannelKind.BOOL) {
    return (
      <Check
        checked={Boolean(numbers[0])}
        disabled={props.disabled}
        onChange={(isOn) => keyNow(props, [{ path, numbers: [Number(isOn)] }])}
      >
        {numbers[0] ? "On" : "Off"}
      </Check>
    );
  }
  if (kind === ChannelKind.ID_CHOOSER) {
    return <span>{name ? <ChosenName id={name} /> : "None"}</span>;
  }
  if (kind === ChannelKind.ENUM || kind === ChannelKind.CEL) {
    return (
      <TextField
        label={propertyName(property)}
        value={name}
        placeholder="None"
        disabled={props.disabled}
        onCommit={(name) => keyNow(props, [{ path, name }])}
      />
    );
  }
  return [...numbers.keys()]
    .slice(0, 24)
    .map((index) => <Component key={index} index={index} {...props} />);
}

/** The properties that the active layer has a key of on this frame. */
async function keyedAt(
  editor: Editor,
  target: Target,
  request: { layer: string | undefined; frame: number },
) {
  if (!request.layer) return [];
  const channels = {
    animation: editor.id,
    layer: request.layer,
    slot: target.slot.id,
    paths: target.joint ? [jointPath(target.joint)] : [],
  };
  const range = { start: request.frame, end: request.frame };
  const { rows } = await api.timeline.summarizeKeys({ channels, range, read: editor.read.peek() });
  const own = rows.filter(
    ({ path, marks }) => marks.length > 0 && (target.joint || !path.startsWith("pose.")),
  );
  return own.map(({ path }) => propertyOf(path));
}

function Sheet({ editor, target }: { editor: Editor; target: Target }) {
  const loader = useLoader(() => {
    const [source, frame] = [sourceOf(editor), editor.playhead.resting.value];
    const layer = editor.activeRow.value?.layer.id;
    return () =>
      Promise.all([
        propertiesOver(source, target, [frame]),
        keyedAt(editor, target, { layer, frame }),
      ]);
  }, [editor, target.name]);
  const disabled = !editor.mayChange(editor.activeRow.value);
  const keyAll = (
    <Button
      icon={Diamond}
      look="small"
      hint="Key location, rotation and scale (S)"
      disabled={disabled}
      onClick={() => keyTransform(editor)}
    >
      Key all
    </Button>
  );
  return (
    <Section title={`On frame ${editor.playhead.resting.value}`} action={keyAll}>
      <Loaded from={loader}>
        {([properties, keyed]) =>
          properties.map((shown) => {
            const props = { editor, target, shown, disabled, settled: () => loader.settled() };
            const name = propertyName(shown.property);
            return (
              <div key={shown.path} class="property-row">
                <button
                  type="button"
                  class="row-name clipped"
                  title={`Explain ${name}`}
                  onClick={() => setParameters({ property: shown.property })}
                >
                  {name}
                </button>
                <div class="components">
                  <Fields {...props} />
                </div>
                <Button
                  icon={Diamond}
                  look={`quiet narrow ${keyed.includes(shown.property) ? "keyed" : ""}`}
                  label={`Key ${name}`}
                  disabled={disabled}
                  onClick={() => keyNow(props, [])}
                />
              </div>
            );
          })
        }
      </Loaded>
    </Section>
  );
}

export function PosePanel({ editor }: { editor: Editor }) {
  const target = editor.target.value;
  const joints = editor.footage.rig.data.value?.targets ?? [];
  const names = [...new Set([...editor.slots.value.map(({ label }) => label), ...joints])];
  const rows = editor.rows.value;
  return (
    <>
      <section class="section">
        <Row name="Joint">
          <Select
            label="Joint"
            value={target?.name ?? ""}
            choices={[["", "None"], ...names.map((name) => [name, name] as const)]}
            onChange={(name) => editor.select(name || undefined)}
          />
        </Row>
        {rows.length > 0 && (
          <Row name="Keys go to">
            <Select
              label="Layer that takes keys"
              value={editor.activeRow.value?.layer.id ?? ""}
              choices={rows.map(({ layer }) => [layer.id, layer.name])}
              onChange={(layer) => setParameters({ layer, strip: "" })}
            />
          </Row>
        )}
      </section>
      {target ? (
        <>
          <Sheet editor={editor} target={target} />
          <Explanation editor={editor} target={target} />
        </>
      ) : (
        <Empty icon={MousePointerClick} title="No joint selected">
          <p>
            Click one in the view or the channel list to key it, and to see what each layer does to
            it.
          </p>
        </Empty>
      )}
    </>
  );
}
