//! Runs single ops on one session's resources.

use std::sync::LazyLock;

use tare_core::Account;
use tare_graph::{Cancel, Registry, Run, Tensors, evaluate};
use tare_ops_kit::*;

static OPS: LazyLock<Registry> =
    LazyLock::new(|| Registry::new(tare_ops_text::OPS.iter().copied()));

pub struct Session {
    pub resources: Resources,
    pub purse: Purse,
}

impl Session {
    pub fn new() -> Self {
        LazyLock::force(&OPS);
        let purse = Account::root("run").purse(Kind::Activations);
        Self { resources: Resources::new(Account::root("session")), purse }
    }

    pub fn run(
        &self,
        op: &str,
        attrs: &[(&'static str, AttrValue)],
        inputs: &[&Tensor],
    ) -> Result<Tensors> {
        let mut node = Node::new("", OPS.resolve(op), attrs.iter().cloned().collect());
        let dtypes: Vec<_> = inputs.iter().map(|input| input.dtype()).collect();
        node.infer_attrs(&vec![1; inputs.len()], &dtypes)?;
        let inputs: Vec<_> = inputs.iter().copied().cloned().collect();
        let (purse, resources, threads) =
            (&self.purse, &self.resources, cpu::Threads::unstoppable());
        let run = Run { purse, resources, cancel: &Cancel::default(), threads };
        evaluate(&*node.known_op()?.build(&node)?, &inputs, node.output_types()?.len(), &run)
    }

    pub fn table(&self, op: &str, value: DType) -> Tensor {
        let attrs = [
            ("key_dtype", AttrValue::Type(DType::String)),
            ("value_dtype", AttrValue::Type(value)),
        ];
        self.run(op, &attrs, &[]).unwrap().remove(0)
    }

    pub fn strings(&self, strings: &[impl AsRef<[u8]>]) -> Tensor {
        Tensor::from_strings([strings.len()], strings, &self.purse).unwrap()
    }

    pub fn string(&self, string: &str) -> Tensor {
        self.strings(&[string]).reshaped([]).unwrap()
    }

    pub fn table_bytes(&self) -> usize {
        self.resources.account().live_of(Kind::Tables)
    }
}
