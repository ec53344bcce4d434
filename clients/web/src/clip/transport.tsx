import {
  ChevronFirst,
  ChevronLast,
  Pause,
  Play,
  Repeat,
  ScanLine,
  StepBack,
  StepForward,
  X,
  ZoomIn,
  ZoomOut,
} from "lucide-preact";
import { report } from "../state/notices";
import { parameter, setParameters } from "../state/route";
import { Button, type Choices, NumberField, Select, Tabs } from "../ui/controls";
import { setterOf, togglerOf, useShortcuts } from "../ui/input";
import type { Editor } from "./editor";
import { loops } from "./playhead";
import { zoomBy } from "./ruler";
import { goToKey } from "./sheet";

const EDITORS: Choices<string> = [
  ["", "Mixer"],
  ["keys", "Dope sheet"],
  ["curves", "Curves"],
];
const SPEEDS: Choices<number> = [0.1, 0.25, 0.5, 1, 2].map((speed) => [speed, `${speed}×`]);

function FrameField({ editor }: { editor: Editor }) {
  const { playhead } = editor;
  const frame = playhead.frame.value;
  return (
    <>
      <NumberField label="Frame" value={frame} onCommit={(to) => playhead.seek(to)} />
      <span class="dim unbroken clock">
        / {editor.span.value.end} · {(frame / (editor.outline.data.value?.rate ?? 24)).toFixed(2)} s
      </span>
    </>
  );
}

function actionsOf(editor: Editor) {
  const { playhead } = editor;
  const mark = (name: string) => () => setParameters({ [name]: String(playhead.frame.peek()) });
  const toKey = (direction: 1 | -1) => () =>
    goToKey(editor, direction).catch((error) => report("Cannot find the key", error));
  return {
    Space: () => playhead.toggle(),
    ArrowLeft: () => playhead.step(-1),
    ArrowRight: () => playhead.step(1),
    "Shift+ArrowLeft": () => playhead.step(-10),
    "Shift+ArrowRight": () => playhead.step(10),
    Home: () => playhead.seek(playhead.range.peek().start),
    End: () => playhead.seek(playhead.range.peek().end),
    ArrowUp: toKey(1),
    ArrowDown: toKey(-1),
    ".": toKey(1),
    ",": toKey(-1),
    i: mark("from"),
    o: mark("to"),
    "+": () => zoomBy(editor, 1 / 1.5),
    "=": () => zoomBy(editor, 1 / 1.5),
    "-": () => zoomBy(editor, 1.5),
    l: togglerOf(loops),
    z: () => {
      editor.zoom.value = undefined;
    },
  };
}

function Controls({ editor, keys }: { editor: Editor; keys: ReturnType<typeof actionsOf> }) {
  const isPlaying = editor.playhead.isPlaying.value;
  return (
    <div class="line">
      <Button
        icon={ChevronFirst}
        look="quiet"
        label="First frame"
        hint="First frame (Home)"
        onClick={keys.Home}
      />
      <Button
        icon={StepBack}
        look="quiet"
        label="Step back"
        hint="Step back (←)"
        onClick={keys.ArrowLeft}
      />
      <Button
        icon={isPlaying ? Pause : Play}
        look="primary play"
        label={isPlaying ? "Pause" : "Play"}
        hint="Play or pause (Space)"
        onClick={keys.Space}
      />
      <Button
        icon={StepForward}
        look="quiet"
        label="Step forward"
        hint="Step forward (→)"
        onClick={keys.ArrowRight}
      />
      <Button
        icon={ChevronLast}
        look="quiet"
        label="Last frame"
        hint="Last frame (End)"
        onClick={keys.End}
      />
      <FrameField editor={editor} />
    </div>
  );
}

export function Transport({ editor }: { editor: Editor }) {
  const { playhead } = editor;
  const keys = actionsOf(editor);
  useShortcuts(keys);

  const { start, end } = playhead.range.value;

  return (
    <div class="transport">
      <Tabs
        label="Editor"
        value={parameter("editor")}
        choices={EDITORS}
        onChange={(editor) => setParameters({ editor })}
      />
      <Controls editor={editor} keys={keys} />
      <div class="line transport-end">
        {(parameter("from") || parameter("to")) && (
          <span class="chip">
            {start}–{end}
            <Button
              icon={X}
              look="quiet"
              label="Play all the frames"
              onClick={() => setParameters({ from: "", to: "" })}
            />
          </span>
        )}
        <Button
          icon={Repeat}
          look="quiet"
          label="Loop"
          hint="Loop (L)"
          pressed={loops.value}
          onClick={keys.l}
        />
        <Select
          label="Playback speed"
          value={playhead.speed.value}
          choices={SPEEDS}
          onChange={setterOf(playhead.speed)}
        />
        <span class="divider" />
        <Button icon={ZoomOut} look="quiet" label="Zoom out (−)" onClick={keys["-"]} />
        <Button icon={ZoomIn} look="quiet" label="Zoom in (+)" onClick={keys["+"]} />
        <Button icon={ScanLine} look="quiet" label="Fit the timeline (Z)" onClick={keys.z} />
      </div>
    </div>
  );
}
