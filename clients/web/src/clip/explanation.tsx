// From rest to the result, layer by layer.
import type { PropertyValue } from "pegbar/v1/data_block_pb";
import type { ExplanationStep } from "pegbar/v1/explanation_pb";
import { MixMode } from "pegbar/v1/layer_pb";
import { api } from "../api/client";
import { useLoader } from "../state/loader";
import { setParameters } from "../state/route";
import { Section, Select } from "../ui/controls";
import { decimal, words } from "../ui/format";
import { Cautions, Loaded } from "../ui/states";
import type { Editor } from "./editor";
import { pathOf, propertyName, type Target, unitOf } from "./outline";
import { chosenProperty, TRANSFORM } from "./values";

function Value({ value, unit }: { value: PropertyValue | undefined; unit: number }) {
  const numbers = value?.numbers.map((number) =>
    unit === 1 ? decimal(number, 3) : `${decimal(number * unit, 1)}°`,
  );
  return <span class="figures">{value?.name || numbers?.join("  ")}</span>;
}

function Step({ step, unit }: { step: ExplanationStep; unit: number }) {
  const name = step.strip ? step.stripName || "A strip" : step.layerName;
  const facts = [
    !step.strip && `${words(MixMode[step.mixMode])} at ${Math.round(step.weight * 100)}%`,
    step.sourceFrame !== undefined &&
      `frame ${decimal(step.sourceFrame)}${step.held ? ", held" : ""}`,
    step.strip && step.weight < 1 && `${Math.round(step.weight * 100)}%`,
    step.author && `by ${step.author}`,
  ];
  return (
    <li class={step.silence ? "silent" : ""} style={{ marginLeft: 10 * Math.min(step.depth, 6) }}>
      <div class="line">
        <span class={`grow clipped ${step.strip ? "" : "strong"}`}>{name}</span>
        {!step.silence && !step.strip && <Value value={step.result} unit={unit} />}
      </div>
      <p class="dim">{step.silence ? step.reason : facts.filter(Boolean).join(" · ")}</p>
    </li>
  );
}

/** A layer's own keys, in the strip that it was made with, say no more than the layer does. */
function isTelling(step: ExplanationStep, index: number, steps: ExplanationStep[]): boolean {
  const holdsMore = (steps[index + 1]?.depth ?? 0) > step.depth;
  return (
    !step.strip ||
    step.stripName !== "" ||
    holdsMore ||
    (!step.silence && step.weight !== steps[index - 1]?.weight)
  );
}

export function Explanation({ editor, target }: { editor: Editor; target: Target }) {
  const property = chosenProperty(editor);
  const loader = useLoader(() => {
    const query = { ...editor.query.value, slot: target.slot.id };
    const request = {
      query,
      path: pathOf(target, property),
      frame: editor.playhead.resting.value,
      read: editor.read.value,
    };
    return () => api.review.explain(request);
  }, [editor, target.name, property]);
  const unit = unitOf(property);
  const choices = [...new Set([...TRANSFORM, property])].map(
    (each) => [each, propertyName(each)] as const,
  );
  return (
    <Section
      title="Explain"
      action={
        <Select
          label="Property to explain"
          value={property}
          choices={choices}
          onChange={(property) => setParameters({ property })}
        />
      }
    >
      <Loaded from={loader}>
        {({ rest, steps, value, warnings }) => (
          <>
            <ol class="steps">
              <li class="line">
                <span class="grow dim">Rest</span>
                <Value value={rest} unit={unit} />
              </li>
              {steps.filter(isTelling).map((step, index) => (
                <Step key={index} step={step} unit={unit} />
              ))}
              <li class="line outcome">
                <span class="grow strong">Result</span>
                <Value value={value} unit={unit} />
              </li>
            </ol>
            <Cautions lines={warnings} />
          </>
        )}
      </Loaded>
    </Section>
  );
}
