// Buttons, fields and small marks that all views share.
import { useSignal } from "@preact/signals";
import type { LucideIcon } from "lucide-preact";
import { VersionStatus } from "pegbar/v1/library_pb";
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { decimal, hueOf, words } from "./format";
import { dispatch } from "./input";

interface ButtonProps {
  icon?: LucideIcon;
  /** Its name, if it shows only an icon or a letter. */
  label?: string;
  /** Said on hovering, in place of the label. */
  hint?: string;
  look?: string;
  pressed?: boolean;
  disabled?: boolean;
  onClick: () => void;
  children?: ComponentChildren;
}

export function Button(props: ButtonProps) {
  const { icon: Icon, label, children } = props;
  return (
    <button
      type="button"
      class={`button ${props.look ?? ""} ${children ? "" : "bare"}`}
      aria-label={label}
      aria-pressed={props.pressed}
      title={props.hint ?? label}
      disabled={props.disabled}
      onClick={() => props.onClick()}
    >
      {Icon && <Icon size={15} />}
      {children}
    </button>
  );
}

export type Choices<Value> = (readonly [Value, string])[];

interface SelectProps<Value> {
  label: string;
  value: Value;
  choices: Choices<Value>;
  disabled?: boolean;
  /** If this resolves to false, the choice goes back to `value`. */
  onChange: (value: Value) => unknown;
}

/** Draws the component again once a change is refused, as the browser has shown it already. */
function useTakingBack(): (outcome: unknown) => Promise<void> {
  const [, redraw] = useState({});
  return async (outcome) => {
    if ((await outcome) === false) redraw({});
  };
}

export function Select<Value>({ label, value, choices, disabled, onChange }: SelectProps<Value>) {
  const takeBackIfRefused = useTakingBack();
  const choose = (event: JSX.TargetedEvent<HTMLSelectElement>) => {
    const choice = choices[event.currentTarget.selectedIndex];
    if (choice) void takeBackIfRefused(onChange(choice[0]));
  };
  return (
    <select aria-label={label} value={String(value)} disabled={disabled} onChange={choose}>
      {choices.map(([each, text]) => (
        <option key={each} value={String(each)}>
          {text}
        </option>
      ))}
    </select>
  );
}

interface TextFieldProps {
  label: string;
  value: string;
  placeholder?: string;
  look?: string;
  multiline?: boolean;
  disabled?: boolean;
  /** Empties it on each commit, ready for the next entry. */
  clears?: boolean;
  /** Unless the field `clears`, what was typed stays on show until this settles. */
  onCommit: (text: string) => unknown;
}

type Field = HTMLInputElement | HTMLTextAreaElement;

/** Commits on Enter or on leaving. What is being typed outlives changes to `value`. */
export function TextField(props: TextFieldProps) {
  const typed = useSignal<string | undefined>(undefined);
  const sent = useSignal<{ text: string } | undefined>(undefined);
  const stored = sent.value?.text ?? props.value;
  const revert = () => {
    typed.value = undefined;
  };
  const finish = async ({ currentTarget: field }: Event) => {
    const text = typed.value;
    revert();
    if (text === undefined || text === stored) return;
    const sending = { text };
    // The next key may come before the next render.
    if (props.clears) (field as Field).value = "";
    else sent.value = sending;
    await props.onCommit(text);
    if (sent.value === sending) sent.value = undefined;
  };
  const shared = {
    "aria-label": props.label,
    class: props.look,
    value: typed.value ?? stored,
    placeholder: props.placeholder,
    disabled: props.disabled,
    onBlur: finish,
    onInput: (event: JSX.TargetedEvent<Field>) => {
      typed.value = event.currentTarget.value;
    },
    onKeyDown: (event: KeyboardEvent) => {
      if (event.isComposing || typed.value === undefined) return;
      const enter = props.multiline ? "Ctrl+Enter" : "Enter";
      dispatch(event, { [enter]: () => finish(event), Escape: revert });
    },
  };
  return props.multiline ? (
    <textarea rows={2} {...shared} />
  ) : (
    <input spellcheck={false} {...shared} />
  );
}

interface NumberFieldProps {
  label: string;
  value: number | undefined;
  digits?: number;
  placeholder?: string;
  disabled?: boolean;
  onCommit: (value: number) => unknown;
  /** Without this, an empty field goes back to its value, as one that is no number does. */
  onClear?: () => unknown;
}

export function NumberField({ value, digits, onCommit, onClear, ...rest }: NumberFieldProps) {
  const parse = (text: string) => {
    if (text.trim() === "") return onClear?.();
    const number = Number(text.replace(",", "."));
    return Number.isFinite(number) && onCommit(number);
  };
  const text = value === undefined ? "" : decimal(value, digits);
  return <TextField {...rest} look="number" value={text} onCommit={parse} />;
}

interface CheckProps {
  checked: boolean;
  disabled?: boolean;
  /** As in a Select. */
  onChange: (checked: boolean) => unknown;
  children: ComponentChildren;
}

export function Check({ checked, disabled, onChange, children }: CheckProps) {
  const takeBackIfRefused = useTakingBack();
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={checked}
        disabled={disabled}
        onChange={(event) => takeBackIfRefused(onChange(event.currentTarget.checked))}
      />
      {children}
    </label>
  );
}

/** A caption beside controls that have their own labels. */
export function Row({ name, children }: { name: string; children: ComponentChildren }) {
  return (
    <div class="row">
      <span class="row-name">{name}</span>
      <div class="row-value">{children}</div>
    </div>
  );
}

interface SectionProps {
  title: string;
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, action, children }: SectionProps) {
  return (
    <section class="section" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {action}
      </header>
      {children}
    </section>
  );
}

interface TabsProps {
  label: string;
  value: string;
  choices: Choices<string>;
  onChange: (value: string) => void;
}

export function Tabs({ label, value, choices, onChange }: TabsProps) {
  const step = (list: HTMLElement, by: number) => {
    const index = (choices.findIndex(([each]) => each === value) + by) % choices.length;
    onChange(choices.at(index)?.[0] ?? value);
    [...list.querySelectorAll("button")].at(index)?.focus();
  };
  const onKeyDown = (event: JSX.TargetedKeyboardEvent<HTMLElement>) => {
    const list = event.currentTarget;
    // After a click, the arrows still step frames.
    if (!list.querySelector(":focus-visible") || list.matches(":hover")) return;
    dispatch(event, { ArrowLeft: () => step(list, -1), ArrowRight: () => step(list, 1) });
  };
  return (
    <div class="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
      {choices.map(([each, text]) => (
        <button
          key={each}
          type="button"
          role="tab"
          aria-selected={each === value}
          onClick={() => onChange(each)}
        >
          {text}
        </button>
      ))}
    </div>
  );
}

export function Avatar({ user, hint }: { user: string; hint?: string }) {
  return (
    <span
      class="avatar"
      role="img"
      aria-label={hint ?? user}
      title={hint ?? user}
      style={{ "--hue": hueOf(user) }}
    >
      {[...user][0]?.toUpperCase()}
    </span>
  );
}

export function statusName(status: VersionStatus): string {
  return status === VersionStatus.WORK_IN_PROGRESS ? "In progress" : words(VersionStatus[status]);
}

export function StatusBadge({ status }: { status: VersionStatus }) {
  return <span class={`badge ${VersionStatus[status].toLowerCase()}`}>{statusName(status)}</span>;
}
