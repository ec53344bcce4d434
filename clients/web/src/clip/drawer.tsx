// The library beside an open clip, to drag clips from.

import { type Signal, useSignal } from "@preact/signals";
import { Plus, SearchX } from "lucide-preact";
import { DataBlockType } from "pegbar/v1/data_block_pb";
import type { SearchResult } from "pegbar/v1/search_service_pb";
import { Grid, idOf } from "../browse/grid";
import { useSearch } from "../browse/search";
import { clipHref, go } from "../state/route";
import { Check } from "../ui/controls";
import { boundTo, setterOf } from "../ui/input";
import { Empty, Loaded } from "../ui/states";
import type { Editor } from "./editor";
import { addClip } from "./layer_edits";

function Conditions({
  text,
  onlyFitting,
}: {
  text: Signal<string>;
  onlyFitting?: Signal<boolean>;
}) {
  return (
    <div class="drawer-top">
      <input
        type="search"
        aria-label="Find a clip to add"
        placeholder="Find a clip to add"
        {...boundTo(text)}
      />
      {onlyFitting && (
        <Check checked={onlyFitting.value} onChange={setterOf(onlyFitting)}>
          Fits this skeleton
        </Check>
      )}
    </div>
  );
}

/** No button, as an option may hold none. The keyboard has Shift+Enter. */
function AddMark({ onClick }: { onClick: () => void }) {
  return (
    <span
      class="button primary bare card-add"
      aria-hidden="true"
      title="Add as a layer (Shift+Enter)"
      onClick={onClick}
    >
      <Plus size={15} />
    </span>
  );
}

export function Drawer({ editor }: { editor: Editor }) {
  const text = useSignal("");
  const onlyFitting = useSignal(true);
  const selection = useSignal<string[]>([]);
  const skeleton = () => editor.slots.value.find((slot) => slot.skeleton)?.skeleton?.dataBlock;
  const search = useSearch(() => {
    const compatibleWith = onlyFitting.value ? skeleton() : undefined;
    return {
      text: text.value,
      types: [DataBlockType.ANIMATION],
      compatibleWith,
      minJointShare: compatibleWith ? 0.8 : undefined,
    };
  });
  const mayAdd = (result: SearchResult) => editor.isEditable && idOf(result) !== editor.id;
  const add = (result: SearchResult) => addClip(editor, result, editor.playhead.frame.peek());
  const addSelected = () => {
    const result = search.found.data.value?.reply.results.find(
      (each) => idOf(each) === selection.value.at(-1),
    );
    if (result && mayAdd(result)) void add(result);
  };
  const select = (ids: string[]) => {
    selection.value = ids.slice(-1);
  };

  return (
    <aside class="drawer" aria-label="Library">
      <Conditions text={text} onlyFitting={skeleton() ? onlyFitting : undefined} />
      <Loaded from={search.found}>
        {(found) =>
          found.reply.results.length === 0 ? (
            <Empty icon={SearchX} title="No clips match" />
          ) : (
            <Grid
              found={found}
              metrics={{ card: 92, gap: 8, caption: 24 }}
              selection={selection.value}
              onSelect={select}
              onOpen={(result) => go(clipHref(idOf(result)))}
              onNearEnd={() => search.more()}
              keys={{ "Shift+Enter": addSelected }}
              extra={(result) => mayAdd(result) && <AddMark onClick={() => add(result)} />}
            />
          )
        }
      </Loaded>
    </aside>
  );
}
