//! Classes and their instances: making them, and reading and setting their attributes.

use super::execute::room_for;
use super::failure::{ImportCause, ImportError};
use super::value::{ClassId, ClassObject, Frame, FrameId, Place, Value};
use super::walk::{Imported, Walk};
use crate::scan::python::{Class, Name, Receiver};

/// A class with more bases than this, near and far, is not looked into.
const MAX_LINEAGE: usize = 24;
/// From this version on, a dataclass refuses any default that cannot be hashed, and not just lists and their like.
const STRICT_DATACLASSES: [u8; 2] = [3, 11];

impl<'a> Walk<'_, 'a> {
    /// For a function or class that is defined in a frame: the call whose variables it sees, and the class that it is in.
    pub fn surroundings(&self, frame: Option<FrameId>) -> (Option<FrameId>, Option<ClassId>) {
        let Some(id) = frame else {
            return (None, None);
        };
        let frame = &self.frames[id];
        if frame.is_call {
            (Some(id), None)
        } else {
            (frame.outer, frame.class)
        }
    }

    pub fn define_class(&mut self, class: &Class, place: Place) -> Imported<'a, Value> {
        let mut inherited = Vec::new();
        let mut is_open = class.is_open;
        for base in &class.bases {
            match self.evaluate(base, place)?.value {
                Value::Class(base) => inherited.extend_from_slice(&self.classes[base].lineage),
                _ => is_open = true,
            }
        }
        let (id, frame) = (self.classes.len(), self.frames.len());
        // A base that several share comes after the last of them, as in Python's own order.
        let mut lineage = vec![id];
        for base in inherited {
            lineage.retain(|earlier| *earlier != base);
            lineage.push(base);
            lineage.truncate(MAX_LINEAGE + 1);
        }
        is_open |= lineage.len() > MAX_LINEAGE;
        lineage.truncate(MAX_LINEAGE);
        let (outer, _) = self.surroundings(place.frame);
        self.captures += 1;
        self.frames.push(Frame {
            names: room_for(&class.body),
            outer,
            class: Some(id),
            ..Frame::default()
        });
        self.classes.push(ClassObject {
            module: place.site.module,
            frame,
            lineage,
            effects: class.effects,
            is_open,
            is_unhashable: class.is_unhashable,
        });
        self.block(
            &class.body,
            Place {
                frame: Some(frame),
                ..place
            },
        )?;

        for (field, line) in class
            .made_defaults
            .iter()
            .filter(|_field| self.version >= Some(STRICT_DATACLASSES))
        {
            if let Some(Value::Instance(default)) = self.frames[frame]
                .names
                .get(field)
                .map(|binding| &binding.value)
                && self.classes[self.instances[*default].class].is_unhashable
            {
                return Err(ImportError::new(
                    ImportCause::MutableDefault,
                    place.site.at(*line),
                ));
            }
        }
        Ok(Value::Class(id))
    }

    pub fn is_open_class(&self, class: ClassId) -> bool {
        self.classes[class]
            .lineage
            .iter()
            .any(|base| self.classes[*base].is_open)
    }

    /// A function or a class that a class has, leaving out the first `skipped` of its lineage.
    pub fn class_member(&self, class: ClassId, skipped: usize, name: Name) -> Value {
        let mut lineage = self.classes[class].lineage.iter().skip(skipped);
        let found =
            lineage.find_map(|base| self.frames[self.classes[*base].frame].names.get(&name));
        match found
            .filter(|binding| binding.is_sure && !self.is_open_class(class))
            .map(|binding| &binding.value)
        {
            Some(value @ (Value::Function(_) | Value::Class(_))) => value.clone(),
            _ => Value::Unknown,
        }
    }

    fn class_of(&self, receiver: &Value) -> Option<ClassId> {
        match receiver {
            Value::Class(class) => Some(*class),
            Value::Instance(instance) => Some(self.instances[*instance].class),
            _ => None,
        }
    }

    /// An attribute of anything but a module.
    pub fn object_member(&self, holder: &Value, name: Name) -> Value {
        if let Value::Instance(instance) = holder
            && let Some(value) = self.instances[*instance].attributes.get(&name)
        {
            return value.clone();
        }
        let (receiver, after) = match holder {
            Value::Super(class, receiver) => (&**receiver, Some(*class)),
            _ => (holder, None),
        };
        let Some(class) = self.class_of(receiver) else {
            return Value::Unknown;
        };
        let lineage = &self.classes[class].lineage;
        let skipped = after.map_or(0, |after| {
            lineage
                .iter()
                .position(|base| *base == after)
                .map_or(lineage.len(), |at| at + 1)
        });
        match self.class_member(class, skipped, name) {
            Value::Function(callable) => match (callable.definition.receiver, receiver) {
                (Receiver::Class, _) => Value::method(callable, Value::Class(class)),
                (Receiver::Instance, Value::Instance(_)) => {
                    Value::method(callable, receiver.clone())
                }
                _ => Value::Function(callable),
            },
            other => other,
        }
    }

    /// Sets an attribute; any, if there is no name.
    pub fn store(&mut self, holder: &Value, name: Option<Name>, value: Value, place: Place) {
        self.let_go(&value);
        match (holder, name) {
            (Value::Module(module), Some(name)) => {
                self.done.modules[*module]
                    .names
                    .entry(name)
                    .or_default()
                    .value = Value::Unknown
            }
            (Value::Module(module), None) => self.done.modules[*module].has_unknown_names = true,
            (Value::Class(class), Some(name)) => {
                self.frames[self.classes[*class].frame]
                    .names
                    .entry(name)
                    .or_default()
                    .value = Value::Unknown
            }
            (Value::Class(class), None) => self.classes[*class].is_open = true,
            (Value::Instance(id), Some(name)) => {
                // A name that the class has too may be a property, which keeps what it likes.
                let mut lineage = self.classes[self.instances[*id].class].lineage.iter();
                let is_plain = lineage.all(|base| {
                    !self.frames[self.classes[*base].frame]
                        .names
                        .contains_key(&name)
                });
                let instance = &mut self.instances[*id];
                let is_known =
                    is_plain && place.is_sure && instance.built_at == Some(self.unsure_blocks);
                instance
                    .attributes
                    .insert(name, if is_known { value } else { Value::Unknown });
            }
            _ => self.let_go(holder),
        }
    }

    /// Forgets the attributes of an instance, once code that is not followed has got hold of it.
    pub fn let_go(&mut self, value: &Value) {
        match value {
            Value::Instance(instance) => {
                for attribute in self.instances[*instance].attributes.values_mut() {
                    *attribute = Value::Unknown;
                }
            }
            Value::Method(method) => self.let_go(&method.receiver),
            Value::Super(_, receiver) => self.let_go(receiver),
            _ => {}
        }
    }
}
