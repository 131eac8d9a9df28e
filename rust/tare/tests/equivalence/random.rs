//! Random graphs of the layers that the passes look for.

use fastrand::Rng;
use tare::core::{Bool, DType, Tensor};
use tare::graph::AttrValue;

use crate::net::{Image, Net, function};

/// `step` is a recurrent cell with a part that doesn't change; `first` and `second` are the arms of a choice.
const FUNCTIONS: &str = r#"library {
  function {
    signature { name: "test" LOOP_INPUTS output_arg { name: "go" type: DT_BOOL } }
    node_def { name: "more" op: "Less" input: ["done", "count"] attr { key: "T" value { type: DT_INT32 } } }
    ret { key: "go" value: "more:z:0" }
  }
  function {
    signature { name: "step" LOOP_INPUTS
      output_arg { name: "a" type: DT_INT32 } output_arg { name: "b" type: DT_INT32 }
      output_arg { name: "c" type: DT_FLOAT } output_arg { name: "d" type: DT_FLOAT }
      output_arg { name: "e" type: DT_FLOAT } }
    node_def { name: "one" op: "Const" attr { key: "dtype" value { type: DT_INT32 } }
               attr { key: "value" value { tensor { dtype: DT_INT32 tensor_shape {} int_val: 1 } } } }
    node_def { name: "next" op: "AddV2" input: ["done", "one:output:0"] attr { key: "T" value { type: DT_INT32 } } }
    node_def { name: "fixed" op: "BatchMatMulV2" input: ["x", "w"] FLOAT }
    node_def { name: "gate" op: "Sigmoid" input: "fixed:output:0" FLOAT }
    node_def { name: "mixed" op: "BatchMatMulV2" input: ["state", "w"] FLOAT }
    node_def { name: "sum" op: "AddV2" input: ["mixed:output:0", "x"] FLOAT }
    node_def { name: "bent" op: "Tanh" input: "sum:z:0" FLOAT }
    node_def { name: "gated" op: "Mul" input: ["bent:y:0", "gate:y:0"] FLOAT }
    ret { key: "a" value: "next:z:0" } ret { key: "b" value: "count" } ret { key: "c" value: "gated:z:0" }
    ret { key: "d" value: "x" } ret { key: "e" value: "w" }
  }
  function {
    signature { name: "first" ARM_SIGNATURE }
    node_def { name: "mixed" op: "BatchMatMulV2" input: ["x", "w"] FLOAT }
    node_def { name: "bent" op: "Relu" input: "mixed:output:0" FLOAT }
    ret { key: "y" value: "bent:activations:0" }
  }
  function {
    signature { name: "second" ARM_SIGNATURE }
    node_def { name: "bent" op: "Tanh" input: "x" FLOAT }
    node_def { name: "sum" op: "AddV2" input: ["bent:y:0", "x"] FLOAT }
    ret { key: "y" value: "sum:z:0" }
  }
}"#;

fn functions() -> String {
    let inputs = |names: &[&str], dtype: &str| -> String {
        names.iter().map(|name| format!("input_arg {{ name: '{name}' type: {dtype} }} ")).collect()
    };
    let of_loop =
        inputs(&["done", "count"], "DT_INT32") + &inputs(&["state", "x", "w"], "DT_FLOAT");
    let of_arm = inputs(&["x", "w"], "DT_FLOAT") + "output_arg { name: 'y' type: DT_FLOAT }";
    FUNCTIONS
        .replace(" FLOAT ", " attr { key: 'T' value { type: DT_FLOAT } } ")
        .replace("LOOP_INPUTS", &of_loop)
        .replace("ARM_SIGNATURE", &of_arm)
}

impl Net {
    /// A loop or a choice.
    fn control_flow(&mut self, x: &Image) -> Image {
        if self.model.session.graph().read().port("has_functions").is_err() {
            self.model.import(&functions());
            self.model.constant("has_functions", [], &[1]);
        }
        let weights = self.weights(&[x.dims[3]; 2], x.dims[3]);
        if self.rng.bool() {
            let count = self.rng.usize(..4);
            let (zero, count) = (self.ints(&[], &[0]), self.ints(&[], &[count]));
            let attrs = [("cond", function("test")), ("body", function("step"))];
            let name = self.op_with("While", &[&zero, &count, &x.name, &x.name, &weights], attrs);
            return x.renamed(name + ":2");
        }
        let choice = Bool::from(self.rng.bool());
        let mut choice = self.constant(&[], &[choice]);
        if self.rng.bool() {
            let (axes, limit) = (self.ints(&[4], &[0, 1, 2, 3]), self.pick(&[-1e9, 1e9]));
            let (total, limit) = (self.op("Sum", &[&x.name, &axes]), self.scalar(limit));
            choice = self.op("Less", &[&total, &limit]);
        }
        let attrs = [
            ("then_branch", function("first")),
            ("else_branch", function("second")),
            ("Tout", AttrValue::List(vec![AttrValue::Type(DType::F32)])),
        ];
        x.renamed(self.op_with("If", &[&choice, &x.name, &weights], attrs))
    }

    /// Combines `x` with an earlier value, or with a mean of one, that broadcasts to it.
    fn join(&mut self, x: &Image, earlier: &[Image]) -> Image {
        let alike: Vec<_> = earlier.iter().filter(|other| other.dims == x.dims).collect();
        let mut other = alike.get(self.rng.usize(..=alike.len())).unwrap_or(&x).name.clone();
        if self.one_in(3) {
            let axis = self.rng.usize(..4);
            other = self.mean(&other, &[axis]);
        }
        let op = self.pick(&["AddV2", "AddV2", "AddV2", "Sub", "Maximum", "Minimum", "Mul"]);
        if op == "Mul" {
            other = self.op("Tanh", &[&other]);
        }
        x.renamed(self.either_way(op, &x.name, &other))
    }

    /// What may follow a product.
    fn finish(&mut self, mut x: Image, earlier: &[Image]) -> Image {
        for _ in 0..self.rng.u8(..3) {
            x = self.affine(&x);
        }
        if self.one_in(3) {
            x = self.join(&x, earlier);
        }
        if self.rng.bool() { self.activation(&x) } else { x }
    }

    fn layer(&mut self, earlier: &[Image]) -> Image {
        let x = &earlier[earlier.len() - 1];
        let units = self.pick(&[x.dims[3], x.dims[3], 1, 5, 8, 19]);
        match self.rng.u8(..12) {
            0 | 1 => {
                let product = self.dense(x, units);
                self.finish(product, earlier)
            }
            2 | 3 => {
                let op = self.pick(&["Conv2D", "Conv2D", "DepthwiseConv2dNative", "MaxPool"]);
                let x = if self.one_in(3) { self.activation(x) } else { x.clone() };
                let (x, size) =
                    (if self.rng.bool() { self.pad(&x) } else { x }, self.rng.usize(1..4));
                let product = self.window(&x, op, size, units);
                self.finish(product, earlier)
            }
            4 => self.layer_norm(x),
            5 | 6 => {
                let [q, k, v] = [(); 3].map(|()| self.activation(x));
                self.attention(&q, &k, &v)
            }
            7 => {
                let mut order = [0, 1, 2, 3];
                self.rng.shuffle(&mut order);
                self.transpose(x, order)
            }
            8 => self.control_flow(x),
            9 => {
                // The same choices twice make the same nodes twice.
                let choices = self.rng.clone();
                let first = self.finish(x.clone(), earlier);
                self.rng = choices;
                let second = self.finish(x.clone(), earlier);
                x.renamed(self.op("AddV2", &[&first.name, &second.name]))
            }
            _ => (0..2).fold(x.clone(), |x, _| self.finish(x, earlier)),
        }
    }
}

/// A graph, and what to fetch from it.
pub fn random_net(seed: u64) -> (Net, [String; 2]) {
    let mut rng = Rng::with_seed(seed);
    let dims = [2, 9, 5, 18].map(|most| rng.usize(1..=most));
    let (mut net, x) = Net::new(rng, dims);
    let mut values = vec![x];
    for _ in 0..net.rng.usize(1..6) {
        let next = net.layer(&values);
        values.push(next);
    }
    // An inner value that is fetched as well must survive the patterns around it.
    let other = net.rng.usize(..values.len() * 3).min(values.len() - 1);
    (net, [values.len() - 1, other].map(|at| values[at].name.clone()))
}

pub fn assert_close(got: &[Tensor], want: &[Tensor], graph: &dyn Fn() -> String) {
    for (got, want) in got.iter().zip(want) {
        assert_eq!(got.shape(), want.shape(), "{}", graph());
        let [got, want] = [got, want].map(|tensor| tensor.values::<f32>().unwrap());
        let tolerance = 1e-4 * want.iter().fold(1.0, |most: f32, x| most.max(x.abs()));
        for (got, want) in got.iter().zip(want) {
            assert!((got - want).abs() <= tolerance, "{got} is not {want}; {}", graph());
        }
    }
}
