//! The methods of `Ops` that call hand-written classes, which build on several ops.

use crate::groups::{CORE, Factory};
use crate::java::{Method, Parameter, method_name};

pub fn factories() -> Vec<Factory> {
    vec![filled("Zeros", "A tensor of zeros."), filled("Ones", "A tensor of ones.")]
}

fn filled(class: &str, doc: &str) -> Factory {
    let method =
        Method::new(doc, format!("{class}<T>"), "create").generic("<T extends TType>").taking([
            Parameter::new("Operand<? extends TNumber>", "dims", "a vector of the tensor's sizes"),
            Parameter::new("Class<T>", "type", "the tensor type"),
        ]);
    Factory {
        group: CORE.to_owned(),
        class: class.to_owned(),
        method,
        endpoint: Some(method_name(class)),
    }
}
