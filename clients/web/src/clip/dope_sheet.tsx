import { useSignal } from "@preact/signals";
import { messageOf } from "../api/client";
import { edit } from "../api/messages";
import { count } from "../ui/format";
import { beginDrag, useShortcuts } from "../ui/input";
import { Problem } from "../ui/states";
import { ChannelList, type ChannelRow, useChannelFilter } from "./channels";
import type { Editor } from "./editor";
import { Bars, Marks } from "./marks";
import { propertyName, targetNamed } from "./outline";
import { scrub, Timeline } from "./ruler";
import { isEndless } from "./strips";

/**
 * Whether the layer's keys play on the frames that they are stored at, so that a mark names its
 * keys.
 */
function playsOwnKeys(editor: Editor): boolean {
  const row = editor.activeRow.value;
  const [strip, ...others] = row?.strips ?? [];
  if (!strip || others.length > 0 || row?.hasChildren || !editor.mayChange(row)) return false;
  return isEndless(strip) && !strip.offset && (strip.speed ?? 1) === 1 && !strip.sourceRange;
}

/** The keys that a mark stands for, as an edit names them. */
function keysAt(editor: Editor, row: ChannelRow, frame: number) {
  const slot = targetNamed(
    row.target,
    editor.slots.peek(),
    editor.footage.rig.data.peek()?.targets ?? [],
  )?.slot.id;
  const paths = row.tracks.filter(({ bars }) => bars.length === 0).map(({ path }) => path);
  const channels = { animation: editor.id, layer: editor.activeRow.peek()?.layer.id, slot, paths };
  return { channels, range: { start: frame, end: frame } };
}

function nameOf({ target, property }: ChannelRow): string {
  return property ? `${target} ${propertyName(property).toLowerCase()}` : target;
}

/** The chosen key, and what a press on a row's marks does. Delete removes that key. */
function useKeyEditing(editor: Editor) {
  const chosen = useSignal<{ row: ChannelRow; frame: number; layer?: string } | undefined>(
    undefined,
  );
  const shown = editor.window.value;
  const layer = editor.activeRow.value?.layer.id;
  const isEditable = playsOwnKeys(editor);
  const key = chosen.value?.layer === layer ? chosen.value : undefined;

  const press = (row: ChannelRow) => (frame: number, event: PointerEvent) => {
    const width = (event.target as Element).closest(".lane")?.clientWidth ?? 1;
    let offset = 0;
    const moved = () => edit("moveKeys", { ...keysAt(editor, row, frame), offset });
    const move = (x: number) => {
      if (!isEditable) return;
      offset = Math.round((x / width) * (shown.end - shown.start));
      chosen.value = { row, frame: frame + offset, layer };
      editor.preview(moved());
    };
    const cancel = () => {
      chosen.value = undefined;
      editor.cancelDrag();
    };
    const end = () =>
      offset === 0
        ? cancel()
        : editor.change(`Move a key of ${nameOf(row)} by ${count(offset, "frame")}`, moved());
    const click = () => {
      chosen.value = { row, frame, layer };
      editor.playhead.seek(frame);
    };
    beginDrag(event, { move, end, cancel, click });
  };
  const remove = () => {
    if (!key || !isEditable) return;
    chosen.value = undefined;
    void editor.change(
      `Delete a key of ${nameOf(key.row)}`,
      edit("deleteKeys", keysAt(editor, key.row, key.frame)),
    );
  };
  useShortcuts({ Delete: remove });
  return { key, press };
}

export function DopeSheet({ editor }: { editor: Editor }) {
  const [filter, corner] = useChannelFilter(editor);
  const { key, press } = useKeyEditing(editor);
  const shown = editor.window.value;
  const lane = (row: ChannelRow) => (
    <div class="lane" onPointerDown={(event) => scrub(editor, event)}>
      {row.property && <Bars bars={row.tracks.flatMap(({ bars }) => bars)} shown={shown} />}
      <Marks
        marks={row.tracks.flatMap(({ marks }) => marks)}
        shown={shown}
        chosen={key && nameOf(key.row) === nameOf(row) ? key.frame : undefined}
        onPress={press(row)}
      />
    </div>
  );
  const error = editor.sheet.error.value;
  return (
    <Timeline editor={editor} look="dope-sheet" corner={corner}>
      {error !== undefined && <Problem>{messageOf(error)}</Problem>}
      <ChannelList editor={editor} filter={filter} lane={lane} />
    </Timeline>
  );
}
