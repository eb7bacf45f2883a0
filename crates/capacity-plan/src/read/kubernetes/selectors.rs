//! Which nodes a pod may be scheduled on, and which pods a term means.

use std::fmt::{self, Display};

use itertools::Itertools;

use super::objects::{Labels, Object, PodTerm, Requirement, Selector, Spec, Taint, Toleration};

/// Whether a node's taints and labels admit a pod.
pub(super) fn admits(node: &Object, pod: &Spec) -> bool {
    let labels = &node.metadata.labels;
    let is_met = |term: &Selector| {
        let is_named = |field: &Requirement| field.holds(Some(&node.metadata.name));
        *term != Selector::default()
            && term.matches(labels)
            && term.match_fields.iter().all(is_named)
    };
    let is_tolerated = |taint: &Taint| {
        taint.effect == "PreferNoSchedule" || pod.tolerations.iter().any(|own| own.covers(taint))
    };
    (pod.node_selector.iter()).all(|(key, value)| labels.get(key) == Some(value))
        && (pod.affinity.node_affinity.required.iter())
            .all(|selector| selector.node_selector_terms.iter().any(is_met))
        && node.spec.taints.iter().all(is_tolerated)
}

impl Toleration {
    fn covers(&self, taint: &Taint) -> bool {
        (self.effect.is_empty() || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && (self.operator == "Exists" || self.value == taint.value)
    }
}

impl Selector {
    fn matches(&self, labels: &Labels) -> bool {
        (self.match_labels.iter()).all(|(key, value)| labels.get(key) == Some(value))
            && (self.match_expressions.iter()).all(|each| each.holds(labels.get(&each.key)))
    }
}

impl Requirement {
    fn holds(&self, value: Option<&String>) -> bool {
        let is_listed = value.is_some_and(|value| self.values.contains(value));
        let number = |text: Option<&String>| text?.parse::<i64>().ok();
        let numbers = number(value).zip(number(self.values.first()));
        match self.operator.as_str() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            "Gt" => numbers.is_some_and(|(own, bound)| own > bound),
            "Lt" => numbers.is_some_and(|(own, bound)| own < bound),
            _ => false,
        }
    }
}

impl PodTerm {
    /// The same term with the namespace of its `pod` spelt out, where it names none.
    pub(super) fn of(&self, pod: &Object) -> Self {
        let mut term = self.clone();
        if term.namespaces.is_empty() && term.namespace_selector.is_none() {
            term.namespaces.push(pod.metadata.namespace.clone());
        }
        term
    }

    /// The labels of namespaces are not in the export, so a selector of them takes in all.
    pub(super) fn matches(&self, pod: &Object) -> bool {
        (self.namespace_selector.is_some() || self.namespaces.contains(&pod.metadata.namespace))
            && (self.label_selector.as_ref()).is_some_and(|own| own.matches(&pod.metadata.labels))
    }
}

/// As in `shop/app=web`.
impl Display for PodTerm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let selector = self.label_selector.clone().unwrap_or_default();
        let labels = (selector.match_labels.iter()).map(|(key, value)| format!("{key}={value}"));
        let expressions = selector
            .match_expressions
            .iter()
            .map(|each| format!("{} {} ({})", each.key, each.operator, each.values.join(" ")));
        let namespaces = match self.namespace_selector {
            Some(_) => "*".to_owned(),
            None => self.namespaces.join("+"),
        };
        write!(f, "{namespaces}/{}", labels.chain(expressions).join(","))
    }
}
