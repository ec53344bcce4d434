// What to draw for a pose layout, and how to place it so that any unit and up axis look alike.
import { UpAxis } from "pegbar/v1/data_block_pb";
import type { PoseLayout } from "pegbar/v1/pose_pb";
import { Box3, Matrix4, type Object3D, Vector3 } from "three";
import { Model } from "./model";
import { matrixOf, positionOf } from "./pose";
import type { SkeletonData } from "./skeletons";

/** One slot's skeleton. Its joints are the targets that have the prefix. */
export interface Part {
  prefix: string;
  skeleton: SkeletonData;
  model: Object3D | undefined;
}

/** From a target to its child, or else to its tip. */
export interface Bone {
  from: number;
  to: number | Vector3;
}

export interface Rig {
  targets: string[];
  parts: Part[];
  bones: Bone[];
  /** The targets that are drawn, which leaves out those that only anchor a figure to the origin. */
  joints: number[];
  /** Those of them that the camera keeps in view. */
  framed: number[];
  up: UpAxis;
  /**
   * From the pose's space to the stage's, where Y is up, the floor is at 0 and a figure is about 1
   * in size.
   */
  basis: Matrix4;
  /** On the stage: how far the figure reaches from its middle, and how high it gets. */
  reach: number;
  height: number;
}

const FEWEST_IN_A_FIGURE = 8;
const ROOM_FOR_A_BALL = 0.13;

const scratch = new Matrix4();

export function endOf(pose: Float32Array, { from, to }: Bone, out: Vector3): Vector3 {
  if (typeof to === "number") return positionOf(pose, to, out);
  return out.copy(to).applyMatrix4(matrixOf(pose, from, scratch));
}

/** Where on the stage a camera that follows the figure looks. */
export function focusOf(rig: Rig, pose: Float32Array): Vector3 {
  const [sum, point] = [new Vector3(), new Vector3()];
  for (const joint of rig.framed) sum.add(positionOf(pose, joint, point));
  sum.divideScalar(rig.framed.length || 1).applyMatrix4(rig.basis);
  return rig.height > TALLEST_VIEW ? sum : sum.setY(rig.height / 2);
}

/** A figure that rises further than this is followed upward too. */
export const TALLEST_VIEW = 2.2;

/**
 * Targets that stay at the origin, like the wrapper nodes of a glTF file, while what they hold
 * moves off.
 */
function anchorsOf({ parents }: PoseLayout, poses: Float32Array[]): boolean[] {
  const point = new Vector3();
  const distances = parents.map((_, target) =>
    poses.map((pose) => positionOf(pose, target, point).length()),
  );
  const isAtOrigin = distances.map((each) => Math.max(...each) < 1e-6);
  const stretches = distances.map((each) => Math.min(...each) < 0.995 * Math.max(...each));
  const anchors = parents.map(() => false);
  for (let target = parents.length - 1; target >= 0; target--) {
    const parent = parents[target] ?? -1;
    if (isAtOrigin[parent] && (stretches[target] || anchors[target])) anchors[parent] = true;
  }
  // Such as the node of a skinned mesh.
  const isLone = (target: number) => parents[target] === -1 && !parents.includes(target);
  const hasBones = parents.some((parent) => parent >= 0);
  return anchors.map(
    (isAnchor, target) => isAnchor || (hasBones && Boolean(isAtOrigin[target]) && isLone(target)),
  );
}

/** Beside a figure, leaves out the targets that hang from nothing, such as an FBX file's cameras. */
function framedOf({ parents }: PoseLayout, joints: number[]): number[] {
  const holders = new Set(parents);
  const jointed = joints.filter((joint) => parents[joint] !== -1 || holders.has(joint));
  return jointed.length >= FEWEST_IN_A_FIGURE ? jointed : joints;
}

function bonesOf(layout: PoseLayout, parts: Part[], anchors: boolean[]): Bone[] {
  const bones: Bone[] = [];
  layout.parents.forEach((from, to) => {
    if (from >= 0 && !anchors[from]) bones.push({ from, to });
  });
  const positions = new Map(layout.targets.map((name, position) => [name, position]));
  const parents = new Set(layout.parents);
  for (const { prefix, skeleton } of parts) {
    for (const { name, tip } of skeleton.joints) {
      const from = positions.get(prefix + name);
      if (from === undefined || parents.has(from) || tip.length < 3) continue;
      bones.push({ from, to: new Vector3().fromArray(tip) });
    }
  }
  return bones;
}

/**
 * Whether the feet lie plainly beneath the root along Z, as they do even if that is at the origin.
 */
function standsOnZ(targets: string[], root: number, poses: Float32Array[]): boolean {
  const [rise, point] = [new Vector3(), new Vector3()];
  for (const [foot, name] of targets.entries()) {
    if (!/foot|ankle/i.test(name)) continue;
    for (const pose of poses) {
      rise.add(positionOf(pose, root, point)).sub(positionOf(pose, foot, point));
    }
  }
  return rise.z > 3 * Math.abs(rise.y);
}

/** BVH does not say. A figure is tall along its up axis, and stands near 0 on it. */
function guessUp(boxes: Box3[], size: number): UpAxis {
  const score = (axis: "y" | "z") => {
    const scores = boxes.map(({ min, max }) => {
      const lift = Math.min(Math.abs(min[axis]) / size, 0.6);
      return (max[axis] - min[axis]) / size - lift;
    });
    return scores.reduce((sum, each) => sum + each, 0) / boxes.length;
  };
  return score("z") > score("y") + 0.25 ? UpAxis.Z : UpAxis.Y;
}

function turnUp(up: UpAxis): Matrix4 {
  if (up === UpAxis.Z) return new Matrix4().makeRotationX(-Math.PI / 2);
  return new Matrix4().makeRotationZ(up === UpAxis.X ? Math.PI / 2 : 0);
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;
}

function longestSide(box: Box3): number {
  return Math.max(...box.getSize(new Vector3()).toArray());
}

const MOST_MEASURED = 24;

/** The box around each of some poses, with its models. */
function boxesOf(rig: Pick<Rig, "targets" | "parts" | "bones" | "framed">, poses: Float32Array[]) {
  const point = new Vector3();
  const models = rig.parts.flatMap((part) => Model.of(part, rig.targets) ?? []);
  const bones = rig.bones.filter(({ from }) => rig.framed.includes(from));
  return poses.map((pose) => {
    const box = new Box3();
    for (const model of models) box.union(model.boundsAt(pose));
    if (!box.isEmpty()) return box;
    for (const joint of rig.framed) box.expandByPoint(positionOf(pose, joint, point));
    for (const bone of bones) box.expandByPoint(endOf(pose, bone, point));
    return box.isEmpty() ? box.expandByPoint(point.set(0, 0, 0)) : box;
  });
}

/** Measures some poses, of which there is at least one. */
export function makeRig(
  layout: PoseLayout,
  all: Float32Array[],
  parts: Part[],
  given: UpAxis,
): Rig {
  const poses = all.filter((_, index) => index % Math.ceil(all.length / MOST_MEASURED) === 0);
  const anchors = anchorsOf(layout, poses);
  const joints = layout.targets.flatMap((_, target) => (anchors[target] ? [] : [target]));
  const [framed, bones] = [framedOf(layout, joints), bonesOf(layout, parts, anchors)];
  const shape = { targets: layout.targets, parts, joints, framed, bones };
  const boxes = boxesOf(shape, poses);
  const whole = boxes.reduce((union, box) => union.union(box), new Box3());
  const extent = median(boxes.map(longestSide));
  // A single point, such as a ball, is sized by its path.
  const size = extent || longestSide(whole) / 2.5 || 1;
  const stated = given || parts[0]?.skeleton.settings?.upAxis;
  const guess = () =>
    standsOnZ(layout.targets, framed[0] ?? 0, poses) ? UpAxis.Z : guessUp(boxes, size);
  const up = stated || (extent > 0 ? guess() : UpAxis.Y);
  const basis = turnUp(up).scale(new Vector3().setScalar(1 / size));
  whole.applyMatrix4(basis);
  const floor = extent === 0 ? Math.min(0, whole.min.y - 0.06) : whole.min.y;
  if (extent === 0) whole.expandByScalar(ROOM_FOR_A_BALL);
  basis.setPosition(0, -floor, 0);
  const sides = boxes.map((box) => box.applyMatrix4(basis).getSize(new Vector3()));
  const widths = sides.map(({ x, z }) => Math.hypot(x, z));
  const reach = Math.max(median(widths) / 2, 0.3);
  return { ...shape, up, basis, reach, height: Math.max(whole.max.y - floor, 0.3) };
}
