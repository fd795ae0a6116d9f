import { useState } from "react";
import type { ModelSpending, Overview, Spent } from "../api/generated";
import { present } from "../app/overlay";
import { Columns } from "../charts/Columns";
import { Button } from "../components/Button";
import { Segments } from "../components/Choice";
import { Notice } from "../components/Notice";
import { Section } from "../components/Section";
import { count, dollars, shortCount } from "../lib/format";
import { lack } from "../remote/host";
import { costText, dayName, everyDay, hasCost, modelName } from "./figures";
import { PriceDialog } from "./PriceDialog";

const SPANS = ["7 days", "30 days", "90 days"] as const;
export type Span = (typeof SPANS)[number];

const MEASURES = ["tokens", "cost"] as const;
/** The models after so many share the next colour, which is grey. */
const COLOURS = 5;

type Props = { overview: Overview; span: Span; onSpan: (span: Span) => void };

export function Spending({ overview, span, onSpan }: Props) {
  const [measure, setMeasure] = useState<(typeof MEASURES)[number]>("tokens");
  const { totals, aggregates } = overview;
  const byCost = measure === "cost" && hasCost(totals);
  const names = aggregates.byModel.map(modelName);
  const tone = (model: ModelSpending) => Math.min(names.indexOf(modelName(model)), COLOURS);
  const columns = everyDay(overview).map(({ time, spent }) => ({
    label: dayName(time),
    summary: spent
      ? `${count(spent.totals.totalTokens)} tokens, cost ${costText(spent.totals)}`
      : "no replies",
    slices: (spent?.byModel ?? [])
      .toSorted((a, b) => tone(a) - tone(b))
      .map((model) => ({
        id: modelName(model),
        label: modelName(model),
        value: byCost ? model.totals.totalCost : model.totals.totalTokens,
        tone: tone(model),
      })),
  }));

  return (
    <Section
      title="Tokens and cost"
      lead="What providers counted for replies. Summaries and memory notes are not included."
    >
      <div className="buttons spending-choices">
        <Segments label="Period" options={SPANS} value={span} onChange={onSpan} />
        {hasCost(totals) && (
          <Segments label="Chart" options={MEASURES} value={measure} onChange={setMeasure} />
        )}
      </div>
      {totals.replies === 0 ? (
        <p className="muted" data-testid="no-spending">
          No provider has counted a reply in this time.
        </p>
      ) : (
        <>
          <Totals spent={totals} />
          <Columns
            key={columns.length}
            label={`${byCost ? "Cost" : "Tokens"} by day`}
            columns={columns}
            format={byCost ? dollars : shortCount}
          />
          <Models models={aggregates.byModel} tone={tone} />
        </>
      )}
      {totals.missingCostEntries > 0 && (
        <Notice tone="info">
          The cost of {count(totals.missingCostEntries)} of {count(totals.replies)} replies is unknown: none
          was recorded, and the settings have no price for the model.
        </Notice>
      )}
    </Section>
  );
}

function Totals({ spent }: { spent: Spent }) {
  const sent = spent.totalTokens - spent.output;
  const figures = [
    ["Tokens", shortCount(spent.totalTokens)],
    ["From the cache", `${Math.round((spent.cacheRead * 100) / Math.max(1, sent))}%`],
    ["Replies", count(spent.replies)],
    ["Cost", costText(spent)],
  ];
  return (
    <dl className="totals" data-testid="totals">
      {figures.map(([name, figure]) => (
        <div key={name}>
          <dt className="hint">{name}</dt>
          <dd>{figure}</dd>
        </div>
      ))}
    </dl>
  );
}

function Models({ models, tone }: { models: ModelSpending[]; tone: (model: ModelSpending) => number }) {
  return (
    <table className="by-model selectable" aria-label="By model">
      <thead className="hint">
        <tr>
          {["Model", "Sent", "Received", "Cost"].map((name) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {models.map((model) => (
          <tr key={modelName(model)} data-testid="model-spending">
            <th scope="row" title={modelName(model)}>
              <span className="with-icon">
                <span className="swatch" data-tone={tone(model)} />
                <span className="truncate">{modelName(model)}</span>
              </span>
            </th>
            <td>{shortCount(model.totals.totalTokens - model.totals.output)}</td>
            <td>{shortCount(model.totals.output)}</td>
            <td>
              {costText(model.totals)}
              {model.totals.missingCostEntries > 0 &&
                model.provider &&
                model.model &&
                !lack("config.patch") && (
                  <Button
                    variant="quiet"
                    className="reveal"
                    data-testid="set-prices"
                    aria-label={`Set prices of ${modelName(model)}`}
                    onClick={() => present((close) => <PriceDialog model={model} onClose={close} />)}
                  >
                    Set prices
                  </Button>
                )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
