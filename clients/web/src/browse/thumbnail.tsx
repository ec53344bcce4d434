import { useSignal } from "@preact/signals";
import type { SearchResult } from "pegbar/v1/search_service_pb";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { messageOf } from "../api/client";
import { Preview, type Reel } from "../stage/previews";
import { epoch, revisionOf } from "../state/live";
import { clamp } from "../ui/format";
import { useSize } from "../ui/input";
import { loadReel } from "./reels";

/**
 * A moving preview. Its poses are fetched only while `isVisible`. Shift and the pointer scrub it.
 */
export function Thumbnail({ result, isVisible }: { result: SearchResult; isVisible: boolean }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const preview = useRef<Preview>();
  const reel = useSignal<Reel | undefined>(undefined);
  const problem = useSignal("");
  const revision = revisionOf(result.dataBlock?.id ?? "");
  const { width, height } = useSize(canvas);

  // `result` itself is no dependency, as each search makes new ones of the same clips.
  useEffect(() => {
    let isWanted = isVisible;
    const settle = (loaded: Reel | undefined, why: string) => {
      if (isWanted) [reel.value, problem.value] = [loaded ?? reel.value, why];
    };
    loadReel(result, revision, () => isWanted).then(
      (loaded) => settle(loaded, ""),
      (error) => settle(undefined, messageOf(error)),
    );
    return () => {
      isWanted = false;
    };
  }, [isVisible, revision, epoch.value, result.range?.start, result.range?.end]);

  const shown = reel.value;
  useEffect(() => {
    if (!canvas.current || !shown || !isVisible || width === 0) return;
    const scale = Math.min(devicePixelRatio, 2);
    const size = { width: Math.round(width * scale), height: Math.round(height * scale) };
    const opened = new Preview(canvas.current, shown, size);
    preview.current = opened;
    return () => opened.close();
  }, [shown, isVisible, width, height]);

  const attend = (event: JSX.TargetedPointerEvent<HTMLElement>) => {
    const share = clamp(
      (event.clientX - event.currentTarget.getBoundingClientRect().left) / width,
      0,
      1,
    );
    preview.current?.attend(event.shiftKey ? share : "play");
  };
  return (
    <div
      class={`thumbnail ${shown || problem.value ? "" : "waiting"}`}
      onPointerMove={attend}
      onPointerLeave={() => preview.current?.attend(undefined)}
    >
      <canvas ref={canvas} />
      {!shown && problem.value && (
        <span class="no-preview" title={problem.value}>
          No preview
        </span>
      )}
    </div>
  );
}
