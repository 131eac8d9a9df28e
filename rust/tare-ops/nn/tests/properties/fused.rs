//! Fused ops against their steps taken one by one.

use super::*;

type Function = fn(f64) -> f64;

const ACTIVATIONS: [(&str, Function); 7] = [
    ("Relu", |x| x.max(0.0)),
    ("Relu6", |x| x.clamp(0.0, 6.0)),
    ("Elu", |x| if x < 0.0 { x.exp_m1() } else { x }),
    ("LeakyRelu", |x| x.max(0.2 * x)),
    ("Sigmoid", |x| 1.0 / (1.0 + (-x).exp())),
    ("GeluExact", |x| x * normal_distribution(x)),
    ("GeluApproximate", |x| {
        let inner = std::f64::consts::FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3));
        x * (1.0 + inner.tanh()) / 2.0
    }),
];

/// By the midpoint rule.
fn normal_distribution(x: f64) -> f64 {
    let step = x.clamp(-8.0, 8.0) / 2000.0;
    let area: f64 = (0..2000).map(|i| (-((f64::from(i) + 0.5) * step).powi(2) / 2.0).exp()).sum();
    0.5 + area * step / std::f64::consts::TAU.sqrt()
}

fn signed(shape: &[usize]) -> Tensor {
    tensor(shape, |i| (i * i % 1009 % 9) as f32 / 4.0 - 1.0)
}

fn fusing(names: &[&str], args: usize) -> Vec<(&'static str, AttrValue)> {
    vec![
        ("fused_ops", AttrValue::List(names.iter().copied().map(text).collect())),
        ("num_args", AttrValue::Int(args as i64)),
        ("TArgs", AttrValue::List(vec![AttrValue::Type(DType::F32); args])),
    ]
}

fn at(tensor: &Tensor, index: usize) -> f64 {
    tensor.values::<f32>().unwrap()[index % tensor.len()].into()
}

fn assert_near(out: &Tensor, shape: &[usize], expected: impl Fn(usize) -> f64) {
    assert_eq!(**out.shape(), *shape);
    for index in 0..out.len() {
        let (got, wanted) = (at(out, index), expected(index));
        assert!((got - wanted).abs() <= 1e-5 * (1.0 + wanted.abs()), "{got} is not {wanted}");
    }
}

#[test]
fn an_addend_comes_before_the_activation_and_may_broadcast() {
    let [a, b, bias] = [&[3, 7][..], &[7, 5], &[5]].map(signed);
    let product = run("MatMul", &[a.clone(), b.clone()], &[]).unwrap();
    for (name, function) in ACTIVATIONS {
        for addend in [&[3, 5][..], &[1, 5], &[], &[2, 3, 5]].map(signed) {
            let inputs = [a.clone(), b.clone(), bias.clone(), addend.clone()];
            let out = run("_FusedMatMul", &inputs, &fusing(&["BiasAdd", "Add", name], 2)).unwrap();
            let shape = broadcast_shapes(product.shape(), addend.shape()).unwrap();
            assert_near(&out, &shape, |i| {
                function(at(&product, i) + at(&bias, i) + at(&addend, i))
            });
        }
    }
}

#[test]
fn a_product_of_no_terms_still_gets_its_bias() {
    let inputs = [&[2, 0][..], &[0, 3], &[3]].map(signed);
    let out = run("_FusedMatMul", &inputs, &fusing(&["BiasAdd"], 1)).unwrap();
    assert_near(&out, &[2, 3], |i| at(&inputs[2], i));
}

#[test]
fn a_normalised_convolution_takes_an_addend_in_any_format_and_grouping() {
    for (format, shape, run_len) in [("NHWC", [2, 3, 5, 4], 1), ("NCHW", [2, 4, 3, 5], 15)] {
        for group in [4, 2, 1] {
            let operands = [signed(&shape), signed(&[2, 2, group, 4])];
            let mut attrs = fusing(&["FusedBatchNorm", "Add", "Relu"], 5);
            attrs.extend([("data_format", text(format)), ("padding", text("SAME"))]);
            attrs.extend([("strides", list(&[1; 4])), ("epsilon", AttrValue::Float(0.5))]);
            let product = run("Conv2D", &operands, &attrs).unwrap();
            let vectors = [1.0, -2.0, 0.5, 3.0].map(|first| tensor(&[4], |i| first + i as f32));
            let addend = signed(&shape);
            let inputs = [&operands[..], &vectors, std::slice::from_ref(&addend)].concat();
            assert_near(&run("_FusedConv2D", &inputs, &attrs).unwrap(), &shape, |i| {
                let [scale, offset, mean, variance] =
                    vectors.each_ref().map(|v| at(v, i / run_len));
                let normal = (at(&product, i) - mean) / (variance + 0.5).sqrt();
                (normal * scale + offset + at(&addend, i)).max(0.0)
            });
        }
    }
}

#[test]
fn a_bias_of_another_length_is_refused() {
    let inputs = [&[2, 2][..], &[2, 3], &[2]].map(signed);
    let refusal = run("_FusedMatMul", &inputs, &fusing(&["BiasAdd"], 1)).unwrap_err();
    assert!(refusal.message().contains("the bias must have shape [3]"), "{refusal}");
}
