import { Eye, FileQuestion, History, PanelLeft } from "lucide-preact";
import { useEffect, useLayoutEffect, useMemo } from "preact/hooks";
import { isUnreachable, messageOf } from "../api/client";
import { edit, referenceTo } from "../api/messages";
import { ClipActions, InfoPanel } from "../panels/info";
import { LinksPanel } from "../panels/links";
import { stateName } from "../panels/state_links";
import { commit } from "../state/commits";
import { drawerOpen, editorHeight } from "../state/preferences";
import { href, parameter, setParameters } from "../state/route";
import { mayEdit } from "../state/session";
import { Button, type Choices, Tabs } from "../ui/controls";
import { clamp } from "../ui/format";
import { beginDrag, togglerOf, useShortcuts } from "../ui/input";
import { Empty, Spinner } from "../ui/states";
import { Curves } from "./curves";
import { DopeSheet } from "./dope_sheet";
import { Drawer } from "./drawer";
import { Editor } from "./editor";
import { ExtractButton } from "./extract";
import { GhostPanel } from "./ghost_panel";
import { HistoryPanel } from "./history_panel";
import { LayerPanel } from "./layer_panel";
import { Mixer } from "./mixer";
import type { Outline } from "./outline";
import { PosePanel } from "./pose_panel";
import { LockBanners, LockButton, usePresence } from "./team";
import { Transport } from "./transport";
import { keyTransform } from "./values";
import { Viewport } from "./viewport";

const PANELS: Choices<string> = [
  ["", "Info"],
  ["layer", "Layer"],
  ["pose", "Pose"],
  ["ghosts", "Ghosts"],
  ["history", "History"],
  ["links", "Links"],
];

function Panel({ editor }: { editor: Editor }) {
  switch (parameter("panel")) {
    case "layer":
      return <LayerPanel editor={editor} />;
    case "pose":
      return <PosePanel editor={editor} />;
    case "ghosts":
      return <GhostPanel editor={editor} />;
    case "history":
      return <HistoryPanel editor={editor} />;
    case "links":
      return <LinksPanel id={editor.id} />;
    default:
      return <InfoPanel id={editor.id} />;
  }
}

function PastBanner({ editor, outline }: { editor: Editor; outline: Outline }) {
  const { id, state } = editor;
  const { library, name } = outline.block;
  const { when } = referenceTo(id, state);
  const restore = async (revision: bigint) => {
    const edits = [edit("restoreRevision", { revision, dataBlocks: [id] })];
    const message = `Restore ${name} to revision ${revision}`;
    if (await commit({ message, library, edits, subject: id, announce: true })) {
      setParameters({ at: "" });
    }
  };
  return (
    <div class="banner" role="status">
      <History size={14} />
      <span class="grow clipped">This is {stateName(state)}, which cannot be changed.</span>
      {when?.case === "revision" && mayEdit(library) && (
        <Button look="small" onClick={() => restore(when.value)}>
          Restore it
        </Button>
      )}
      <Button look="small" onClick={() => setParameters({ at: "" })}>
        Back to now
      </Button>
    </div>
  );
}

function Heading({ editor, outline: { block } }: { editor: Editor; outline: Outline }) {
  const { library, name, info } = block;
  useEffect(() => {
    document.title = `${name} · Pegbar`;
    return () => {
      document.title = "Pegbar";
    };
  }, [name]);
  const toggleDrawer = togglerOf(drawerOpen);
  return (
    <div class="clip-heading">
      <Button
        icon={PanelLeft}
        look="quiet"
        label="Show the library"
        pressed={drawerOpen.value}
        onClick={toggleDrawer}
      />
      <a class="crumb clipped" href={href("", { library })}>
        {library}
      </a>
      {info?.catalogue && (
        <a class="crumb clipped" href={href("", { library, catalogue: info.catalogue })}>
          {info.catalogue.replaceAll("/", " / ")}
        </a>
      )}
      <h1 class="clipped">{name}</h1>
      {!mayEdit(library) && (
        <span class="badge unpublished">
          <Eye size={12} /> Read only
        </span>
      )}
      <span class="grow" />
      <ExtractButton editor={editor} />
      <LockButton editor={editor} />
      <ClipActions clip={block} state={editor.state} />
    </div>
  );
}

function Splitter() {
  const grab = (event: PointerEvent) => {
    const from = editorHeight.value;
    const move = (_x: number, y: number) => {
      editorHeight.value = clamp(from - y, 90, innerHeight - 300);
    };
    beginDrag(event, { move });
  };
  return <div class="splitter" onPointerDown={grab} />;
}

function TimelineEditor({ editor }: { editor: Editor }) {
  const Shown =
    new Map([
      ["keys", DopeSheet],
      ["curves", Curves],
    ]).get(parameter("editor")) ?? Mixer;
  return (
    <div class="editor" style={{ height: editorHeight.value }}>
      <Shown editor={editor} />
    </div>
  );
}

function Workspace({ editor, outline }: { editor: Editor; outline: Outline }) {
  usePresence(editor);
  useShortcuts({
    s: () => keyTransform(editor),
    Escape: () => setParameters({ joint: [], strip: "" }),
  });
  return (
    <div class="clip-page">
      <main class="workspace">
        <Heading editor={editor} outline={outline} />
        {editor.state && <PastBanner editor={editor} outline={outline} />}
        <LockBanners editor={editor} />
        <div class="stage">
          {drawerOpen.value && <Drawer editor={editor} />}
          <Viewport editor={editor} />
        </div>
        <Splitter />
        <Transport editor={editor} />
        <TimelineEditor editor={editor} />
      </main>
      <aside class="inspector" aria-label="Inspector">
        <Tabs
          label="Inspector"
          value={parameter("panel")}
          choices={PANELS}
          onChange={(panel) => setParameters({ panel })}
        />
        <div class="scrolling grow" role="tabpanel">
          <Panel editor={editor} />
        </div>
      </aside>
    </div>
  );
}

/** Give it a key, so that another clip or state starts afresh. */
export function ClipPage({ id, state }: { id: string; state: string }) {
  const editor = useMemo(() => new Editor(id, state), [id, state]);
  useLayoutEffect(() => editor.start(), [editor]);
  const [outline, error] = [editor.outline.data.value, editor.outline.error.value];
  if (error !== undefined && !(outline && isUnreachable(error))) {
    return (
      <Empty icon={FileQuestion} title="This clip cannot be opened">
        <p>{messageOf(error)}</p>
        <div class="line">
          <a class="button" href={href("")}>
            Browse the library
          </a>
          <a class="button" href={href("trash")}>
            Look in the trash
          </a>
        </div>
      </Empty>
    );
  }
  return outline ? <Workspace editor={editor} outline={outline} /> : <Spinner />;
}
