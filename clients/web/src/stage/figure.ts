import {
  Color,
  CylinderGeometry,
  Group,
  InstancedMesh,
  Matrix4,
  MeshLambertMaterial,
  Quaternion,
  SphereGeometry,
  Vector3,
} from "three";
import { clamp } from "../ui/format";
import { Model } from "./model";
import { matrixOf, positionOf } from "./pose";
import { endOf, type Rig } from "./rig";

const LIMB = new CylinderGeometry(0.72, 1, 1, 10, 1, true).translate(0, 0.5, 0);
const BALL = new SphereGeometry(1, 12, 8);
const UP = new Vector3(0, 1, 0);
const COLOURS = {
  left: new Color("#6fb4ff"),
  right: new Color("#ff8f7a"),
  middle: new Color("#dfe3ec"),
  selected: new Color("#ffc933"),
};
const THICKEST = 0.023;
const HEAD_RADIUS = 0.056;
const SELECTED_RADIUS = 0.014;
const LONE_RADIUS = 0.11;
/** On both ends of a lone ball's X, Y and Z axes, so that its turning shows. */
const SPOTS = ["#ff6b6b", "#6fdc8c", "#6fb4ff"].flatMap((colour, axis) =>
  [1, -1].map((sign) => ({ axis, sign, colour: new Color(colour) })),
);
const MOST_SPOTTED = 32;

/** By the usual ways of naming sides: "LeftArm", "arm.L", "l_arm", "LHipJoint" and "lShldr". */
function colourOf(target: string): Color {
  const name = target.replace(/^.*:/, "");
  if (/left|(^|[._ ])l([._ ]|$)/i.test(name) || /^[lL][A-Z][a-z]/.test(name)) return COLOURS.left;
  if (/right|(^|[._ ])r([._ ]|$)/i.test(name) || /^[rR][A-Z][a-z]/.test(name)) return COLOURS.right;
  return COLOURS.middle;
}

export interface Look {
  /** Shows the models, where there are any. */
  skinned: boolean;
  /** Shows thin bones through the models. */
  xray?: boolean;
  /** Makes it a ghost, of one colour. */
  isGhost?: boolean;
}

/** One pose of a rig, as a mannequin or as its models. */
export class Figure extends Group {
  readonly material = new MeshLambertMaterial();
  readonly models: Model[];
  /** On the stage: the two ends of each of the rig's bones. */
  readonly segments: [Vector3, Vector3][];
  private readonly limbs: InstancedMesh;
  private readonly balls: InstancedMesh;
  private readonly thickness: number;
  /** The first bone of each joint that is called a head. */
  private readonly headBones: number[];
  private readonly spotted: number[];
  private selected = new Set<number>();

  constructor(
    readonly rig: Rig,
    readonly look: Look,
  ) {
    super();
    const { bones, joints, targets } = rig;
    const coat = look.isGhost ? this.material : undefined;
    this.models = look.skinned
      ? rig.parts.flatMap((part) => Model.of(part, targets, coat) ?? [])
      : [];
    const isDressed = this.models.length > 0 && this.models.length === rig.parts.length;
    this.thickness = isDressed ? 0.25 : 1;
    const isHead = (target: number) => /head$/i.test(targets[target] ?? "");
    this.headBones = (isDressed ? [] : joints.filter(isHead)).map((head) =>
      bones.findIndex(({ from }) => from === head),
    );
    this.segments = bones.map(() => [new Vector3(), new Vector3()]);
    this.limbs = new InstancedMesh(LIMB, this.material, Math.max(bones.length, 1));
    this.limbs.count = bones.length;
    this.spotted = joints.length <= MOST_SPOTTED && !isDressed ? joints : [];
    // A ball for each joint, then one for the end of each bone, and then the spots.
    const plain = joints.length + bones.length;
    this.balls = new InstancedMesh(BALL, this.material, plain + this.spotted.length * SPOTS.length);
    this.material.transparent = Boolean(look.isGhost) || isDressed;
    this.material.depthTest = Boolean(look.isGhost) || !isDressed;
    // Where a ghost lies on the figure, the figure shows.
    Object.assign(this.material, {
      polygonOffset: Boolean(look.isGhost),
      polygonOffsetFactor: 2,
      polygonOffsetUnits: 8,
    });
    for (const mesh of [this.limbs, this.balls]) {
      mesh.frustumCulled = false;
      mesh.castShadow = !look.isGhost && !isDressed;
      mesh.visible = !isDressed || Boolean(look.xray);
      mesh.renderOrder = this.material.depthTest ? 0 : 2;
    }
    this.add(this.limbs, this.balls, ...this.models.map((model) => model.root));
    if (!look.isGhost) this.select([]);
  }

  select(selection: string[]): void {
    const { bones, joints, targets } = this.rig;
    this.selected = new Set(selection.map((name) => targets.indexOf(name)));
    const colour = (target: number) =>
      this.selected.has(target) ? COLOURS.selected : colourOf(targets[target] ?? "");
    for (const [index, joint] of joints.entries()) this.balls.setColorAt(index, colour(joint));
    for (const [index, { from }] of bones.entries()) {
      this.limbs.setColorAt(index, colour(from));
      this.balls.setColorAt(joints.length + index, colour(from));
    }
    for (const { instanceColor } of [this.limbs, this.balls]) {
      if (instanceColor) instanceColor.needsUpdate = true;
    }
  }

  /** `place` takes the pose's space to the stage's. */
  pose(pose: Float32Array, place: Matrix4 = this.rig.basis): void {
    const { bones, joints } = this.rig;
    const [matrix, turn, scale, point] = [
      new Matrix4(),
      new Quaternion(),
      new Vector3(),
      new Vector3(),
    ];
    const setBall = (index: number, at: Vector3, radius: number) =>
      this.balls.setMatrixAt(index, matrix.makeScale(radius, radius, radius).setPosition(at));
    const radii = new Map<number, number>();
    for (const [index, bone] of bones.entries()) {
      const [start, end] = this.segments[index] ?? [point, point];
      positionOf(pose, bone.from, start).applyMatrix4(place);
      endOf(pose, bone, end).applyMatrix4(place);
      const length = start.distanceTo(end);
      const radius = clamp(length * 0.2, 0.004, THICKEST) * this.thickness;
      turn.setFromUnitVectors(UP, point.subVectors(end, start).normalize());
      this.limbs.setMatrixAt(index, matrix.compose(start, turn, scale.set(radius, length, radius)));
      if (this.headBones.includes(index))
        setBall(joints.length + index, point.lerpVectors(start, end, 0.5), HEAD_RADIUS);
      else setBall(joints.length + index, end, typeof bone.to === "number" ? 0 : radius * 0.72);
      if (length < 1e-6) continue;
      radii.set(bone.from, Math.max(radii.get(bone.from) ?? 0, radius));
      if (typeof bone.to === "number") {
        radii.set(bone.to, Math.max(radii.get(bone.to) ?? 0, radius * 0.8));
      }
    }
    const loneRadius =
      this.thickness * (radii.size > 0 ? 0.012 : LONE_RADIUS / Math.sqrt(joints.length));
    for (const [index, joint] of joints.entries()) {
      const radius = Math.max(
        1.18 * (radii.get(joint) ?? loneRadius),
        this.selected.has(joint) ? SELECTED_RADIUS : 0,
      );
      setBall(index, positionOf(pose, joint, point).applyMatrix4(place), radius);
    }
    this.balls.count = joints.length + bones.length;
    if (radii.size === 0) this.addSpots(pose, place, 1.18 * loneRadius);
    this.limbs.instanceMatrix.needsUpdate = true;
    this.balls.instanceMatrix.needsUpdate = true;
    for (const model of this.models) model.pose(pose, place);
  }

  /** Where each joint is drawn on the stage, by the position of its target. */
  drawnJoints(): [number, Vector3][] {
    const matrix = new Matrix4();
    const nodes = new Map(
      this.models.flatMap(({ nodes }) => nodes.map(([node, target]) => [target, node])),
    );
    return this.rig.joints.map((joint, index) => {
      this.balls.getMatrixAt(index, matrix);
      return [joint, new Vector3().setFromMatrixPosition(nodes.get(joint)?.matrixWorld ?? matrix)];
    });
  }

  private addSpots(pose: Float32Array, place: Matrix4, radius: number): void {
    const [world, spot, at] = [new Matrix4(), new Matrix4(), new Vector3()];
    for (const joint of this.spotted) {
      const centre = at
        .clone()
        .setFromMatrixPosition(matrixOf(pose, joint, world).premultiply(place));
      for (const { axis, sign, colour } of SPOTS) {
        at.setFromMatrixColumn(world, axis)
          .setLength(0.8 * sign * radius)
          .add(centre);
        spot.makeScale(0.3 * radius, 0.3 * radius, 0.3 * radius).setPosition(at);
        if (!this.look.isGhost) this.balls.setColorAt(this.balls.count, colour);
        this.balls.setMatrixAt(this.balls.count++, spot);
      }
    }
  }

  /** Takes it off the stage, and frees what is its alone. */
  discard(): void {
    this.removeFromParent();
    for (const owned of [this.limbs, this.balls, this.material, ...this.models]) owned.dispose();
  }
}
