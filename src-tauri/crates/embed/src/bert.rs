//! BERT's forward pass. A general runtime would take longer to build than all of Creel.

use std::ops::Range;

use ndarray::{Array1, Array2, Axis, s};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use crate::Cause;

#[derive(Deserialize)]
struct Config {
    model_type: String,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    vocab_size: usize,
    type_vocab_size: usize,
    max_position_embeddings: usize,
    layer_norm_eps: f32,
}

struct Linear {
    weight: Array2<f32>,
    bias: Array1<f32>,
}

struct Norm {
    weight: Array1<f32>,
    bias: Array1<f32>,
    epsilon: f32,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attended: Linear,
    attended_norm: Norm,
    widen: Linear,
    narrow: Linear,
    norm: Norm,
}

pub(crate) struct Bert {
    words: Array2<f32>,
    /// With the first token type added, since no other is used.
    positions: Array2<f32>,
    norm: Norm,
    layers: Vec<Layer>,
    heads: usize,
}

struct Weights<'a> {
    tensors: SafeTensors<'a>,
    config: &'a Config,
}

impl Weights<'_> {
    fn numbers(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, Cause> {
        let tensor = self.tensors.tensor(name).or_else(|_| self.tensors.tensor(&format!("bert.{name}")))?;
        if tensor.dtype() != Dtype::F32 || tensor.shape() != shape {
            return Err(format!("{name} is not {shape:?} 32-bit numbers").into());
        }
        Ok(tensor.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
    }

    fn matrix(&self, name: &str, rows: usize, columns: usize) -> Result<Array2<f32>, Cause> {
        Ok(Array2::from_shape_vec((rows, columns), self.numbers(&format!("{name}.weight"), &[rows, columns])?)?)
    }

    fn linear(&self, name: &str, outputs: usize, inputs: usize) -> Result<Linear, Cause> {
        Ok(Linear {
            weight: self.matrix(name, outputs, inputs)?,
            bias: self.numbers(&format!("{name}.bias"), &[outputs])?.into(),
        })
    }

    fn norm(&self, name: &str) -> Result<Norm, Cause> {
        let vector = |part| self.numbers(&format!("{name}.LayerNorm.{part}"), &[self.config.hidden_size]);
        Ok(Norm { weight: vector("weight")?.into(), bias: vector("bias")?.into(), epsilon: self.config.layer_norm_eps })
    }

    fn layer(&self, number: usize) -> Result<Layer, Cause> {
        let (width, wide) = (self.config.hidden_size, self.config.intermediate_size);
        let name = |part| format!("encoder.layer.{number}.{part}");
        Ok(Layer {
            query: self.linear(&name("attention.self.query"), width, width)?,
            key: self.linear(&name("attention.self.key"), width, width)?,
            value: self.linear(&name("attention.self.value"), width, width)?,
            attended: self.linear(&name("attention.output.dense"), width, width)?,
            attended_norm: self.norm(&name("attention.output"))?,
            widen: self.linear(&name("intermediate.dense"), wide, width)?,
            narrow: self.linear(&name("output.dense"), width, wide)?,
            norm: self.norm(&name("output"))?,
        })
    }
}

impl Linear {
    fn of(&self, rows: &Array2<f32>) -> Array2<f32> {
        rows.dot(&self.weight.t()) + &self.bias
    }
}

impl Norm {
    fn of(&self, mut rows: Array2<f32>) -> Array2<f32> {
        for mut row in rows.rows_mut() {
            row -= row.mean().unwrap_or_default();
            row /= (row.dot(&row) / row.len() as f32 + self.epsilon).sqrt();
        }
        rows * &self.weight + &self.bias
    }
}

/// The usual approximation by a hyperbolic tangent, written as a sigmoid.
fn gelu(x: f32) -> f32 {
    x / (1.0 + (-1.595_769 * (x + 0.044_715 * x * x * x)).exp())
}

impl Layer {
    /// `texts` are the rows of each text, which attend only to one another.
    fn of(&self, rows: Array2<f32>, texts: &[Range<usize>], heads: usize) -> Array2<f32> {
        let (query, key, value) = (self.query.of(&rows), self.key.of(&rows), self.value.of(&rows));
        let (mut attended, width) = (Array2::zeros(rows.raw_dim()), rows.ncols() / heads);
        for (text, head) in texts.iter().flat_map(|text| (0..heads).map(move |head| (text, head))) {
            let part = s![text.clone(), head * width..(head + 1) * width];
            let mut attention = query.slice(part).dot(&key.slice(part).t()) / (width as f32).sqrt();
            for mut row in attention.rows_mut() {
                let top = row.fold(f32::MIN, |top, score| score.max(top));
                row.mapv_inplace(|score| (score - top).exp());
                row /= row.sum();
            }
            attended.slice_mut(part).assign(&attention.dot(&value.slice(part)));
        }
        let rows = self.attended_norm.of(self.attended.of(&attended) + rows);
        self.norm.of(self.narrow.of(&self.widen.of(&rows).mapv_into(gelu)) + rows)
    }
}

impl Bert {
    pub fn read(config: &[u8], weights: &[u8]) -> Result<Self, Cause> {
        let config: Config = serde_json::from_slice(config)?;
        let (width, heads) = (config.hidden_size, config.num_attention_heads);
        let sizes = [heads, config.vocab_size, config.type_vocab_size, config.max_position_embeddings];
        if config.model_type != "bert" || sizes.contains(&0) || !width.is_multiple_of(heads) {
            return Err(format!("config.json describes a {} model that is not supported", config.model_type).into());
        }
        let weights = Weights { tensors: SafeTensors::deserialize(weights)?, config: &config };
        let table = |name, rows| weights.matrix(&format!("embeddings.{name}_embeddings"), rows, width);
        Ok(Self {
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)?
                + table("token_type", config.type_vocab_size)?.row(0),
            norm: weights.norm("embeddings")?,
            layers: (0..config.num_hidden_layers).map(|number| weights.layer(number)).collect::<Result<_, _>>()?,
            heads,
        })
    }

    pub fn positions(&self) -> usize {
        self.positions.nrows()
    }

    /// For each text, the mean of its tokens' last states.
    pub fn means(&self, texts: &[Vec<u32>]) -> Vec<Vec<f32>> {
        let ids: Vec<_> = texts.iter().flatten().map(|&id| (id as usize).min(self.words.nrows() - 1)).collect();
        let places: Vec<_> = texts.iter().flat_map(|text| 0..text.len()).collect();
        let next_span = |end: &mut usize, text: &Vec<u32>| {
            *end += text.len();
            Some(*end - text.len()..*end)
        };
        let spans: Vec<_> = texts.iter().scan(0, next_span).collect();
        let rows = self.norm.of(self.words.select(Axis(0), &ids) + self.positions.select(Axis(0), &places));
        let rows = self.layers.iter().fold(rows, |rows, layer| layer.of(rows, &spans, self.heads));
        let mean = |span: Range<usize>| rows.slice(s![span, ..]).mean_axis(Axis(0)).unwrap_or_default().to_vec();
        spans.into_iter().map(mean).collect()
    }
}
