// Poses come from the server in ranges. Nothing here evaluates.
import { PoseFormat, type PoseLayout } from "pegbar/v1/pose_pb";
import { api } from "./client";
import { floatsOf, type Query, type Read, type Span } from "./messages";

/** Numbers for each target: the top three rows of its world matrix. */
export const MATRIX_SIZE = 12;

interface Samples {
  layout: PoseLayout;
  poses: Float32Array[];
}

export async function sample(query: Query, read: Read, span: Span, step = 1): Promise<Samples> {
  const stream = api.evaluation.streamPoses({
    query: { ...query, format: PoseFormat.WORLD_MATRICES },
    times: { kind: { case: "range", value: { start: span.start, end: span.end, step } } },
    read,
  });
  let layout: PoseLayout | undefined;
  const poses: Float32Array[] = [];
  for await (const reply of stream) {
    layout ??= reply.layout;
    if (!layout || !reply.poses) continue;
    const values = floatsOf(reply.poses.values);
    for (let index = 0; index < reply.poses.frames.length; index++) {
      poses.push(values.subarray(index * layout.poseSize, (index + 1) * layout.poseSize));
    }
  }
  if (!layout) throw new Error("The server sent no poses.");
  return { layout, poses };
}

const MOST_RANGES = 24;

/** The poses of one unchanging state on whole frames, fetched a range at a time. */
export class Motion {
  private readonly ranges = new Map<number, Float32Array[]>();
  private readonly pending = new Map<number, Promise<void>>();
  layout: PoseLayout | undefined;

  constructor(
    private readonly query: Query,
    private readonly read: Read,
    readonly span: Span,
    private readonly rangeLength = 480,
  ) {}

  /** Undefined until its range has come. */
  pose(frame: number): Float32Array | undefined {
    const position = this.positionOf(frame);
    return this.ranges.get(Math.floor(position / this.rangeLength))?.[position % this.rangeLength];
  }

  /** Fetches the range with this frame, unless it is here or on its way. */
  load(frame: number): Promise<void> {
    const index = Math.floor(this.positionOf(frame) / this.rangeLength);
    const request = this.pending.get(index) ?? this.fetch(index);
    this.pending.set(index, request);
    return request;
  }

  /** Fetches what playback will need after this frame's range. */
  loadAhead(frame: number): Promise<void> {
    const next = frame + this.rangeLength;
    return this.load(next > this.span.end + this.rangeLength / 2 ? this.span.start : next);
  }

  private positionOf(frame: number): number {
    return Math.min(Math.max(Math.round(frame), this.span.start), this.span.end) - this.span.start;
  }

  // A range that failed is not asked for again: a new connection or revision makes a new Motion.
  private async fetch(index: number): Promise<void> {
    const start = this.span.start + index * this.rangeLength;
    const end = Math.min(start + this.rangeLength - 1, this.span.end);
    const { layout, poses } = await sample(this.query, this.read, { start, end });
    this.layout ??= layout;
    this.ranges.set(index, poses);
    const [oldest = index] = this.ranges.keys();
    if (this.ranges.size > MOST_RANGES) {
      this.ranges.delete(oldest);
      this.pending.delete(oldest);
    }
  }
}
