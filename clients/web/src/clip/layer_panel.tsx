import { Layers } from "lucide-preact";
import { ChildMode } from "pegbar/v1/layer_pb";
import { parameter } from "../state/route";
import { Check, type Choices, NumberField, Row, Section, Select, TextField } from "../ui/controls";
import { Menu } from "../ui/overlays";
import { Empty } from "../ui/states";
import type { Editor } from "./editor";
import { type LayerValues, layerEdit } from "./layer_edits";
import { MaskChoices, maskText } from "./mask";
import type { LayerRow } from "./outline";
import { StripSettings } from "./strip_settings";
import { LockButton } from "./team";

const CHILD_MODES: Choices<ChildMode> = [
  [ChildMode.MIX, "Mix in order"],
  [ChildMode.CHOICE, "Play one"],
  [ChildMode.AVERAGE, "Average"],
  [ChildMode.AVERAGE_BY_COUNT, "Average by count"],
];

interface ChildSettingsProps {
  editor: Editor;
  row: LayerRow;
  set: (what: string, values: LayerValues) => Promise<boolean>;
}

function ChildSettings({ editor, row, set }: ChildSettingsProps) {
  const { layer } = row;
  const disabled = !editor.mayChange(row);
  const children = editor.rows.value
    .filter((other) => other.layer.parent === layer.id)
    .map(({ layer }) => [layer.id, layer.name] as const);
  if (children.length === 0) return null;
  return (
    <Row name="Children">
      <Select
        label="How its children mix"
        value={layer.childMode}
        choices={CHILD_MODES}
        disabled={disabled}
        onChange={(childMode) => set("children", { childMode })}
      />
      {layer.childMode === ChildMode.CHOICE && (
        <Select
          label="Child that plays"
          value={layer.chosenChild}
          choices={[["", "The lowest"], ...children]}
          disabled={disabled}
          onChange={(chosenChild) => set("take", { chosenChild })}
        />
      )}
    </Row>
  );
}

function LayerSettings({ editor, row }: { editor: Editor; row: LayerRow }) {
  const { layer } = row;
  const disabled = !editor.mayChange(row);
  const set = (what: string, values: LayerValues) =>
    editor.change(`Change the ${what} of ${layer.name}`, layerEdit(editor, layer, values));
  return (
    <Section title="Layer" action={<LockButton editor={editor} layer={layer} />}>
      <Row name="Name">
        <TextField
          label="Layer name"
          value={layer.name}
          disabled={disabled}
          onCommit={(name) => set("name", { name })}
        />
      </Row>
      <Row name="Influence">
        <NumberField
          label="Influence, in percent"
          value={(layer.influence ?? 1) * 100}
          digits={1}
          disabled={disabled}
          onCommit={(share) => set("influence", { influence: share / 100 })}
        />
        <span class="dim">%</span>
      </Row>
      <Row name="Acts on">
        <Menu
          label={`Acts on ${maskText(layer)}`}
          look="grow"
          face={<span class="clipped">{maskText(layer)}</span>}
        >
          <MaskChoices editor={editor} row={row} />
        </Menu>
      </Row>
      <ChildSettings editor={editor} row={row} set={set} />
      <Check
        checked={layer.protect}
        disabled={!editor.isEditable}
        onChange={(protect) => set("protection", { protect })}
      >
        Protect it from changes
      </Check>
    </Section>
  );
}

export function LayerPanel({ editor }: { editor: Editor }) {
  const owner = editor.rows.value.find(({ strips }) =>
    strips.some(({ id }) => id === parameter("strip")),
  );
  const row = owner ?? editor.activeRow.value;
  const strip = owner?.strips.find(({ id }) => id === parameter("strip"));
  if (!row) return <Empty icon={Layers} title="No layers" />;
  return (
    <>
      {strip && (
        <StripSettings
          key={strip.id}
          editor={editor}
          strip={strip}
          disabled={!editor.mayChange(row)}
        />
      )}
      <LayerSettings key={row.layer.id} editor={editor} row={row} />
    </>
  );
}
