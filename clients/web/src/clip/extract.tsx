import { useSignal } from "@preact/signals";
import { BookmarkPlus } from "lucide-preact";
import { edit } from "../api/messages";
import { destination } from "../browse/imports";
import { commit } from "../state/commits";
import { mayEdit } from "../state/session";
import { Button, Check, Row, Select } from "../ui/controls";
import { boundTo, setterOf } from "../ui/input";
import { Dialog } from "../ui/overlays";
import type { Editor } from "./editor";

function ExtractDialog({ editor, onClose }: { editor: Editor; onClose: () => void }) {
  const name = useSignal("");
  const isPose = useSignal(true);
  const isPart = useSignal(false);
  const frame = editor.playhead.frame.value;
  const played = editor.playhead.range.value;
  const target = editor.target.value;
  const library = mayEdit(editor.library) ? editor.library : destination().library;
  const run = () => {
    const part = isPart.value && target ? { slot: target.slot.id, subtrees: [target.joint] } : {};
    const range = isPose.value ? { start: frame, end: frame } : played;
    const values = {
      channels: { animation: editor.id, ...part },
      sampling: { range },
      name: name.value.trim(),
    };
    return commit({
      message: `Save ${values.name}`,
      library,
      edits: [edit("extractClip", values)],
      announce: true,
    });
  };

  return (
    <Dialog
      title={`Save to the library ${library}`}
      onClose={onClose}
      submit={{ label: "Save", disabled: !name.value.trim(), run }}
    >
      <Row name="Name">
        <input aria-label="Name of the new clip" {...boundTo(name)} />
      </Row>
      <Row name="What">
        <Select
          label="What to save"
          value={isPose.value}
          choices={[
            [true, `The pose on frame ${frame}`],
            [false, `A clip of frames ${played.start} to ${played.end}`],
          ]}
          onChange={setterOf(isPose)}
        />
      </Row>
      {target?.joint && (
        <Check checked={isPart.value} onChange={setterOf(isPart)}>
          Only {target.joint} and below
        </Check>
      )}
    </Dialog>
  );
}

/** Saves what the whole stack plays as a pose or clip of its own. */
export function ExtractButton({ editor }: { editor: Editor }) {
  const isOpen = useSignal(false);
  const toggle = () => {
    editor.playhead.pause();
    isOpen.value = !isOpen.value;
  };
  if (editor.state || editor.rows.value.length === 0 || !mayEdit(destination().library)) {
    return null;
  }
  return (
    <>
      <Button icon={BookmarkPlus} label="Save a pose or clip to the library" onClick={toggle} />
      {isOpen.value && <ExtractDialog editor={editor} onClose={toggle} />}
    </>
  );
}
