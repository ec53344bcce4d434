// The orbiting view. It draws only when something has changed.
import type { Trail } from "pegbar/v1/ghost_pb";
import { Box3, Line3, Matrix4, type Object3D, Vector3, type WebGLRenderer } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { Figure, type Look } from "./figure";
import { focusOf, type Rig } from "./rig";
import { releaseModel } from "./skeletons";
import { Studio, THREE_QUARTERS } from "./studio";
import { Trails } from "./trails";

export interface GhostView {
  rig: Rig;
  pose: Float32Array;
  frame: number;
  colour: string;
  opacity: number;
  /** As in the API's GhostOffset. */
  world?: number[];
  screen?: number[];
}

export interface Shot {
  rig: Rig;
  pose: Float32Array;
  frame: number;
  look: Look;
  follows: boolean;
  selection: string[];
  ghosts: GhostView[];
  trails: Trail[];
}

export type Pick = { joint: string } | { frame: number } | undefined;

export const VIEWS = {
  front: new Vector3(0, 0.05, 1),
  side: new Vector3(1, 0.05, 0),
  top: new Vector3(0, 1, 0.01),
  home: THREE_QUARTERS,
};

const PICK_PIXELS = 14;

export class Viewer {
  private readonly studio = new Studio(true);
  private readonly controls: OrbitControls;
  private readonly trails = new Trails();
  private readonly resizing = new ResizeObserver(() => this.resize());
  /** The cached models that it has drawn, which would keep the renderer alive. */
  private readonly borrowed = new Set<Object3D>();
  private figure: Figure | undefined;
  private ghosts: Figure[] = [];
  private shot: Shot | undefined;
  private focus = new Vector3();
  private request: number | undefined;
  /** Until the camera is moved by hand, a new size of window frames the figure again. */
  private isFramed = true;

  constructor(private readonly renderer: WebGLRenderer) {
    renderer.shadowMap.enabled = true;
    this.trails.matrixAutoUpdate = false;
    this.studio.add(this.trails);
    this.studio.camera.position.copy(THREE_QUARTERS);
    this.controls = new OrbitControls(this.studio.camera, renderer.domElement);
    this.controls.minDistance = 0.1;
    this.controls.maxDistance = 200;
    this.controls.addEventListener("change", () => this.invalidate());
    this.controls.addEventListener("start", () => {
      this.isFramed = false;
    });
    renderer.domElement.addEventListener("webglcontextrestored", () => this.invalidate());
    this.resizing.observe(renderer.domElement);
    this.resize();
  }

  close(): void {
    if (this.request !== undefined) cancelAnimationFrame(this.request);
    this.resizing.disconnect();
    this.controls.dispose();
    for (const model of this.borrowed) releaseModel(model);
    this.renderer.dispose();
    this.renderer.forceContextLoss();
  }

  show(shot: Shot): void {
    const isNew = shot.rig.basis !== this.shot?.rig.basis;
    const focus = focusOf(shot.rig, shot.pose);
    if (shot.follows && !isNew) {
      const step = focus.clone().sub(this.focus);
      this.controls.target.add(step);
      this.studio.camera.position.add(step);
    }
    [this.shot, this.focus] = [shot, focus];
    if (isNew) this.frameFigure();
    this.invalidate();
  }

  frameFigure(direction?: Vector3): void {
    if (this.shot) this.aim(this.focus, this.studio.distanceToFrame(this.shot.rig), direction);
    this.isFramed = true;
  }

  /** Shows the figure with its ghosts and trails, and wherever these poses take it. */
  frameAll(poses: Float32Array[]): void {
    if (!this.shot) return;
    const { rig } = this.shot;
    const box = new Box3().setFromPoints([this.focus, ...poses.map((pose) => focusOf(rig, pose))]);
    for (const ghost of this.ghosts)
      for (const [joint, at] of ghost.drawnJoints()) {
        if (ghost.rig.framed.includes(joint)) box.expandByPoint(at);
      }
    const { x, y, z } = box.getSize(new Vector3());
    const distance = this.studio.distanceToShow(
      Math.hypot(x, z) / 2 + rig.reach,
      Math.max(y, rig.height) / 2,
    );
    this.aim(box.getCenter(new Vector3()), distance);
    this.isFramed = false;
  }

  /** What lies at a point of the canvas: a joint or its bone, or else a ghost. */
  pick(x: number, y: number): Pick {
    const { figure, shot } = this;
    if (!figure || !shot) return undefined;
    const point = new Vector3(x, y, 0);
    const [own, target] = this.nearest(figure, point);
    const others = this.ghosts.map((ghost) => this.nearest(ghost, point)[0]);
    const closest = Math.min(...others);
    const reach = PICK_PIXELS * (figure.models.length > 0 ? 2.5 : 1);
    if (own <= reach && own <= closest + 4) return { joint: shot.rig.targets[target] ?? "" };
    const ghost = shot.ghosts[others.indexOf(closest)];
    return ghost && closest <= reach ? { frame: ghost.frame } : undefined;
  }

  /**
   * What is drawn: each joint's place in the pose's space and on the canvas. For tests and scripts.
   */
  describe() {
    const describeFigure = (figure: Figure | undefined) => {
      const back = this.shot?.rig.basis.clone().invert() ?? new Matrix4();
      const entries = (figure?.drawnJoints() ?? []).map(([target, at]) => [
        figure?.rig.targets[target],
        {
          world: at.clone().applyMatrix4(back).toArray(),
          pixel: this.pixelOf(at).toArray().slice(0, 2),
        },
      ]);
      return Object.fromEntries(entries);
    };
    return {
      isDrawn: this.request === undefined && this.shot !== undefined,
      frame: this.shot?.frame,
      joints: describeFigure(this.figure),
      models: this.figure?.models.length,
      trails: this.trails.shown.length,
      ghosts: this.ghosts.map((ghost, index) => ({
        frame: this.shot?.ghosts[index]?.frame,
        joints: describeFigure(ghost),
      })),
    };
  }

  /** The distance in pixels to a figure, and the target there. Joints go before bones. */
  private nearest(figure: Figure, point: Vector3): [number, number] {
    const closest = (found: [number, number][]) =>
      found.reduce(
        (best, each) => (each[0] < best[0] ? each : best),
        [Number.POSITIVE_INFINITY, -1],
      );
    const joint = closest(
      figure.drawnJoints().map(([target, at]) => [this.pixelOf(at).distanceTo(point), target]),
    );
    if (joint[0] < PICK_PIXELS / 2) return joint;
    const bones = figure.segments.map(([start, end], index): [number, number] => {
      const line = new Line3(this.pixelOf(start), this.pixelOf(end));
      const distance = line.closestPointToPoint(point, true, new Vector3()).distanceTo(point);
      return [distance, figure.rig.bones[index]?.from ?? -1];
    });
    return closest([joint, ...bones]);
  }

  private pixelOf(place: Vector3): Vector3 {
    const { x, y } = place.clone().project(this.studio.camera);
    const { clientWidth, clientHeight } = this.renderer.domElement;
    return new Vector3(((x + 1) / 2) * clientWidth, ((1 - y) / 2) * clientHeight, 0);
  }

  private aim(target: Vector3, distance: number, direction?: Vector3): void {
    const { position } = this.studio.camera;
    const away = (direction?.clone() ?? position.clone().sub(this.controls.target)).normalize();
    this.controls.target.copy(target);
    position.copy(target).addScaledVector(away, distance);
    this.invalidate();
  }

  private resize(): void {
    const { clientWidth, clientHeight } = this.renderer.domElement;
    if (clientWidth === 0 || clientHeight === 0) return;
    this.renderer.setDrawingBufferSize(clientWidth, clientHeight, Math.min(devicePixelRatio, 2));
    this.studio.camera.aspect = clientWidth / clientHeight;
    this.studio.camera.updateProjectionMatrix();
    if (this.isFramed) this.frameFigure();
    this.invalidate();
  }

  private invalidate(): void {
    this.request ??= requestAnimationFrame(() => {
      if (this.shot) this.draw(this.shot);
      this.request = undefined;
    });
  }

  /** The figure, if it is of that rig and look, or else a new one in its place. */
  private cast(figure: Figure | undefined, rig: Rig, look: Look): Figure {
    if (
      figure?.rig === rig &&
      figure.look.skinned === look.skinned &&
      figure.look.xray === look.xray
    ) {
      return figure;
    }
    figure?.discard();
    for (const { model } of rig.parts) if (model) this.borrowed.add(model);
    const fresh = new Figure(rig, look);
    this.studio.add(fresh);
    return fresh;
  }

  private placeOf({ world = [], screen = [] }: GhostView, basis: Matrix4): Matrix4 {
    const { camera } = this.studio;
    const [x = 0, y = 0, z = 0] = world;
    const [right = 0, up = 0] = screen;
    const depth = camera.position.distanceTo(this.controls.target);
    const height = 2 * depth * Math.tan((camera.fov * Math.PI) / 360);
    const slide = new Vector3(right * height * camera.aspect, up * height).applyQuaternion(
      camera.quaternion,
    );
    return new Matrix4()
      .makeTranslation(slide)
      .multiply(basis)
      .multiply(new Matrix4().makeTranslation(x, y, z));
  }

  private draw(shot: Shot): void {
    this.controls.update();
    this.figure = this.cast(this.figure, shot.rig, shot.look);
    this.figure.select(shot.selection);
    this.figure.pose(shot.pose);
    for (const spare of this.ghosts.splice(shot.ghosts.length)) spare.discard();
    this.ghosts = shot.ghosts.map((view, index) => {
      const ghost = this.cast(this.ghosts[index], view.rig, {
        skinned: shot.look.skinned,
        isGhost: true,
      });
      ghost.material.color.set(view.colour);
      ghost.material.emissive.set(view.colour).multiplyScalar(0.25);
      ghost.material.opacity = view.opacity;
      ghost.pose(view.pose, this.placeOf(view, shot.rig.basis));
      return ghost;
    });
    this.trails.show(shot.trails);
    this.trails.matrix.copy(shot.rig.basis);
    this.trails.matrixWorldNeedsUpdate = true;
    this.studio.arrange(this.controls.target, this.focus);
    this.renderer.render(this.studio, this.studio.camera);
  }
}
