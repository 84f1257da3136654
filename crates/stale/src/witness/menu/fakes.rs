//! Stand-ins for interfaces that the tests only mock. A fake's methods give fixed results, and
//! its commands remember how often they were called, and with what.

use std::collections::BTreeSet;

use super::{Builder, Form};
use crate::Sides;
use crate::names::{self, decayed};
use crate::witness::shape::{Parameter, Shape};

impl Builder<'_, '_> {
    pub(super) fn fakes(&mut self) {
        for class in self.classes.clone() {
            let mut made = self.menu.operations.iter().filter_map(|own| own.made());
            if !made.any(|made| self.menu.serves(made, &class)) {
                self.fake(&class);
            }
        }
    }

    fn fake(&mut self, interface: &str) -> Option<()> {
        self.visible(interface).filter(|own| own.is_abstract && !interface.contains('<'))?;
        let name = format!("Fake{}", names::unqualified(interface));
        let storable = |ty: &str| {
            let own = Parameter::part(decayed(ty), self.code, 1)?;
            let is_borrowed = own.is_pointer() || own.ty.contains("string_view");
            let is_value =
                !matches!(own.shape, Shape::Function(_) | Shape::InputStream | Shape::OutputStream);
            (is_value && !is_borrowed && own.shape.classes().is_empty()).then_some(own)
        };
        let (mut members, mut results, mut getters) = (Vec::new(), Vec::new(), Vec::new());
        let mut seen = BTreeSet::new();
        let methods = self.code.methods(interface).into_iter();
        let nearest = methods.filter(|own| seen.insert((&own.name, &own.parameters, own.is_const)));
        for (number, own) in nearest.filter(|own| own.is_pure && own.is_ordinary()).enumerate() {
            let mut body = String::new();
            let mut remember = |what: String, ty: String, value: String| {
                let getter = format!("{}{number}_{what}", own.name);
                members.push(format!(
                    "{ty} {getter}_{{}}; {ty} {getter}() const {{ return {getter}_; }}"
                ));
                body += &format!("{getter}_ {value}; ");
                getters.push((getter, ty));
            };
            if !own.is_const && ["void", "bool"].contains(&own.result.as_str()) {
                remember("calls".into(), "int".into(), "+= 1".into());
                for (index, ty) in own.parameters.iter().enumerate() {
                    if let Some(kept) = storable(ty) {
                        remember(format!("argument{index}"), kept.ty, format!("= a{index}"));
                    }
                }
            }
            if let Some(result) = storable(&own.result) {
                body += &format!("return result{}_; ", results.len());
                results.push(result);
            } else if own.result != "void" {
                body += "return {}; ";
            }
            let (result, constant) = (&own.result, if own.is_const { " const" } else { "" });
            members.push(names::familiar(&format!(
                "{result} {}({}){constant} noexcept override {{ {body}}}",
                own.name,
                names::numbered(&own.parameters)
            )));
        }
        let types: Vec<_> = results.iter().map(|own| own.ty.clone()).collect();
        let fields = types.iter().enumerate().map(|(index, ty)| format!("{ty} result{index}_;"));
        let set: String = (0..types.len()).map(|n| format!("result{n}_ = a{n}; ")).collect();
        members.extend(fields.chain([format!("{name}({}) {{ {set}}}", names::numbered(&types))]));

        let maker = self.add(Form::Constructor, &name, &results, "");
        self.menu.operations[maker].fake =
            Some(format!("struct {name} : {interface} {{ {} }};", members.join(" ")));
        let bases = [interface.to_owned()].into_iter().chain(self.bases(interface)).collect();
        self.menu.bases.insert(name.clone(), bases);
        for (getter, ty) in getters {
            let index = self.add(Form::Method(Sides::of(|_| getter.clone())), &name, &[], &ty);
            self.menu.operations[index].is_observer = true;
        }
        Some(())
    }
}
