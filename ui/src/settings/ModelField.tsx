import { useQuery } from "@tanstack/react-query";
import { modelsQuery } from "../api/queries";
import { SelectField } from "../components/Field";

/** Every connected model as `provider/model`, and `chosen` even if it is no longer among them. */
export function useModelOptions(chosen: string | undefined): { value: string }[] {
  const names = useQuery(modelsQuery).data?.models.map(({ provider, id }) => `${provider}/${id}`) ?? [];
  return Array.from(new Set(chosen ? [...names, chosen] : names), (value) => ({ value }));
}

type Props = { value: string | undefined; onChange: (model: string | undefined) => void };

export function ModelField({ value, onChange }: Props) {
  const options = useModelOptions(value);
  return (
    <SelectField
      label="Model"
      value={value ?? ""}
      options={[{ value: "", label: "The default model" }, ...options]}
      onChange={(model) => onChange(model || undefined)}
    />
  );
}
