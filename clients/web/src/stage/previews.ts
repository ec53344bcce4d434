// Moving previews. One renderer draws all that are due side by side, and each canvas copies its
// own.
import type { WebGLRenderer } from "three";
import { previewsPlay } from "../state/preferences";
import { Figure } from "./figure";
import { focusOf, type Rig } from "./rig";
import { makeRenderer, Studio, THREE_QUARTERS } from "./studio";

export interface Reel {
  rig: Rig;
  poses: Float32Array[];
  posesPerSecond: number;
  /** The pose that stands for it while it is still. */
  still: number;
}

const SHEET_PIXELS = 2048;

const shown = new Set<Preview>();
let workshop: { renderer: WebGLRenderer | undefined; studio: Studio } | undefined;
let isScheduled = false;
let restUntil = 0;

export class Preview {
  readonly figure: Figure;
  private drawn: number | undefined;
  /** While the pointer is over it: how far across, from 0 to 1, or "play". */
  private attention: number | "play" | undefined;

  constructor(
    readonly canvas: HTMLCanvasElement,
    readonly reel: Reel,
    readonly size: { width: number; height: number },
  ) {
    this.figure = new Figure(reel.rig, { skinned: true });
    shown.add(this);
    schedule();
  }

  attend(attention: number | "play" | undefined): void {
    this.attention = attention;
    schedule();
  }

  close(): void {
    shown.delete(this);
    this.figure.discard();
  }

  get isMoving(): boolean {
    const plays =
      this.attention === "play" || (previewsPlay.peek() && this.attention === undefined);
    return plays && this.reel.poses.length > 1;
  }

  /** The pose to draw at this time, unless it is there already. */
  due(time: number): Float32Array | undefined {
    const { poses, posesPerSecond, still } = this.reel;
    let index = this.isMoving ? Math.floor((time / 1000) * posesPerSecond) % poses.length : still;
    if (typeof this.attention === "number") index = Math.round(this.attention * (poses.length - 1));
    if (this.drawn === index) return undefined;
    this.drawn = index;
    this.canvas.dataset.pose = String(index);
    return poses[index];
  }
}

function schedule(): void {
  if (!isScheduled) requestAnimationFrame(tick);
  isScheduled = true;
}
previewsPlay.subscribe(() => shown.size > 0 && schedule());

function tick(time: number): void {
  isScheduled = false;
  if (time < restUntil) {
    schedule();
    return;
  }
  const began = performance.now();
  const due = [...shown].flatMap((preview) => {
    const pose = preview.due(time);
    return pose ? [{ preview, pose }] : [];
  });
  while (due.length > 0) drawSheet(due);
  // Without a graphics card, previews slow down and the page does not.
  const spent = performance.now() - began;
  restUntil = began + Math.min(spent * 3, spent + 500);
  if ([...shown].some((preview) => preview.isMoving)) schedule();
}

interface Job {
  preview: Preview;
  pose: Float32Array;
}

/** Takes from the front of the list as many as fit on one sheet, in rows, and at least one. */
function layOut(due: Job[]): (Job & { x: number; y: number })[] {
  const placed: (Job & { x: number; y: number })[] = [];
  let [x, y, bottom] = [0, 0, 0];
  for (const job of due) {
    const { width, height } = job.preview.size;
    if (x > 0 && x + width > SHEET_PIXELS) [x, y] = [0, bottom];
    if (y > 0 && y + height > SHEET_PIXELS) break;
    placed.push({ ...job, x, y });
    x += width;
    bottom = Math.max(bottom, y + height);
  }
  due.splice(0, placed.length);
  return placed;
}

function drawSheet(due: Job[]): void {
  workshop ??= { renderer: makeRenderer(), studio: new Studio(false) };
  const { renderer, studio } = workshop;
  const placed = layOut(due);
  if (!renderer) return;
  const sheet = renderer.domElement;
  const width = Math.max(sheet.width, ...placed.map(({ x, preview }) => x + preview.size.width));
  const height = Math.max(sheet.height, ...placed.map(({ y, preview }) => y + preview.size.height));
  if (width > sheet.width || height > sheet.height) renderer.setSize(width, height, false);
  renderer.setScissorTest(true);
  for (const { preview, pose, x, y } of placed) {
    const { size, figure, reel } = preview;
    const focus = focusOf(reel.rig, pose);
    studio.camera.aspect = size.width / size.height;
    studio.camera.updateProjectionMatrix();
    studio.camera.position
      .copy(focus)
      .addScaledVector(THREE_QUARTERS, studio.distanceToFrame(reel.rig));
    studio.camera.lookAt(focus);
    studio.arrange(focus, focus);
    figure.pose(pose);
    renderer.setViewport(x, height - y - size.height, size.width, size.height);
    renderer.setScissor(x, height - y - size.height, size.width, size.height);
    renderer.render(studio.add(figure), studio.camera);
    studio.remove(figure);
  }
  for (const { preview, x, y } of placed) {
    const { canvas, size } = preview;
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
    const context = canvas.getContext("2d");
    context?.clearRect(0, 0, size.width, size.height);
    context?.drawImage(sheet, x, y, size.width, size.height, 0, 0, size.width, size.height);
  }
}
