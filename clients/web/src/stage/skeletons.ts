// Skeletons and their models, each fetched once.
import type { Joint, Skeleton } from "pegbar/v1/data_block_pb";
import { LoadingManager, Mesh, type Object3D, Texture } from "three";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { Cache } from "../api/cache";
import { api, listAll } from "../api/client";
import type { Read } from "../api/messages";
import { revisionOf } from "../state/live";

export interface SkeletonData {
  id: string;
  name: string;
  settings: Skeleton | undefined;
  joints: Joint[];
  read: Read;
}

const skeletons = new Cache<SkeletonData>(64);
const models = new Cache<Object3D>(24, releaseModel);

/** As it is now, unless `read` names another state. */
export function loadSkeleton(id: string, read: Read = {}): Promise<SkeletonData> {
  const state = JSON.stringify(read, (_, value) =>
    typeof value === "bigint" ? `${value}` : value,
  );
  return skeletons.get(`${id} ${revisionOf(id)} ${state}`, async () => {
    const { dataBlock } = await api.library.getDataBlock({ dataBlock: id, read });
    const settings = dataBlock?.data.case === "skeleton" ? dataBlock.data.value : undefined;
    const listJoints = (pageToken: string) =>
      api.library.listJoints({ skeleton: id, read, pageToken });
    const joints = settings ? await listAll(listJoints, (page) => page.joints) : [];
    return { id, name: dataBlock?.name ?? "", settings, joints, read };
  });
}

/** The scene of a skeleton's model, to be cloned. Undefined if it has none of that size or less. */
export async function loadModel(
  { id, settings, read }: SkeletonData,
  mostBytes = Number.POSITIVE_INFINITY,
): Promise<Object3D | undefined> {
  const model = settings?.model;
  if (!model || model.size > mostBytes) return undefined;
  return models.get(model.digest, async () => {
    const pieces: BlobPart[] = [];
    for await (const { data } of api.file.getModel({ skeleton: id, read })) {
      pieces.push(data.slice());
    }
    // Whatever a file refers to outside itself is not fetched.
    const manager = new LoadingManager().setURLModifier((url) =>
      /^(blob|data):/.test(url) ? url : "data:,",
    );
    const loader = new GLTFLoader(manager).setMeshoptDecoder(MeshoptDecoder);
    const { scene } = await loader.parseAsync(await new Blob(pieces).arrayBuffer(), "");
    return scene;
  });
}

/**
 * Frees its memory on the graphics card, and its hold on the renderers that drew it. If it is still
 * shown, three.js uploads it again.
 */
export function releaseModel(scene: Object3D): void {
  scene.traverse((node) => {
    if (!(node instanceof Mesh)) return;
    node.geometry.dispose();
    for (const material of [node.material].flat()) {
      for (const value of Object.values(material)) if (value instanceof Texture) value.dispose();
      material.dispose();
    }
  });
}
