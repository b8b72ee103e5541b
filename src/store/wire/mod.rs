//! The stored formats, as types of their own.
//!
//! Each key and value that ralph stores is spelled out here, and converted to and from the domain types. So a
//! domain type may be renamed or regrouped freely, and a change to this folder is a change of format.

pub mod approvals;
mod common;
pub mod journal;
pub mod lists;
pub mod planner;
mod review;
mod rules;
pub mod state;
#[cfg(test)]
mod tests;
mod transcript;
mod way_back;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::Deserialize;

use crate::cost::money::Money;
use crate::engine::run::RunId;
use crate::git::{CommitId, ContentId, TreeId};

pub const FORMAT_VERSION: u64 = 1;

/// The stored form of a domain type.
trait Wire {
    type Domain;

    fn store(domain: &Self::Domain) -> Self;

    fn load(self) -> Self::Domain;
}

/// The one key that every version of a file has.
#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

/// Declares a stored struct whose fields are those of a domain struct. A key that is missing gets the domain's
/// default, and `#[serde(rename)]` keeps a key that the domain calls otherwise.
macro_rules! wire_struct {
    ($name:ident for $domain:path { $($(#[$attribute:meta])* $field:ident: $type:ty,)* } $(without $unstored:ident)?) => {
        wire_struct!(
            #[serde(default)] required $name for $domain { $($(#[$attribute])* $field: $type,)* } $(without $unstored)?
        );

        impl Default for $name {
            fn default() -> Self {
                Wire::store(&Default::default())
            }
        }
    };
    ($(#[$outer:meta])* required $name:ident for $domain:path {
        $($(#[$attribute:meta])* $field:ident: $type:ty,)*
    } $(without $unstored:ident)?) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        $(#[$outer])*
        pub(super) struct $name {
            $($(#[$attribute])* $field: $type,)*
        }

        impl Wire for $name {
            type Domain = $domain;

            fn store(domain: &$domain) -> Self {
                $name { $($field: Wire::store(&domain.$field),)* }
            }

            fn load(self) -> $domain {
                $domain { $($field: self.$field.load(),)* $($unstored: Default::default(),)? }
            }
        }
    };
}

/// Declares a stored enum whose variants are those of a domain enum, written in snake case.
macro_rules! wire_enum {
    ($(#[$outer:meta])* $name:ident for $domain:path {
        $($(#[$on_variant:meta])* $variant:ident $({ $($(#[$attribute:meta])* $field:ident: $type:ty),* })?,)*
    }) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "snake_case")]
        $(#[$outer])*
        pub(super) enum $name {
            $($(#[$on_variant])* $variant $({ $($(#[$attribute])* $field: $type),* })?,)*
        }

        impl Wire for $name {
            type Domain = $domain;

            fn store(domain: &$domain) -> Self {
                use $domain as Domain;
                match domain {
                    $(Domain::$variant $({ $($field),* })? => $name::$variant $({ $($field: Wire::store($field)),* })?,)*
                }
            }

            fn load(self) -> $domain {
                use $domain as Domain;
                match self {
                    $($name::$variant $({ $($field),* })? => Domain::$variant $({ $($field: $field.load()),* })?,)*
                }
            }
        }
    };
}

/// These are single values, and are stored as they are.
macro_rules! stored_as_is {
    ($($type:ty),*) => {$(
        impl Wire for $type {
            type Domain = $type;

            fn store(domain: &$type) -> Self {
                domain.clone()
            }

            fn load(self) -> $type {
                self
            }
        }
    )*};
}

use {wire_enum, wire_struct};

stored_as_is!(bool, i32, u32, u64, usize, f64, String, PathBuf, Duration, DateTime<Utc>);
stored_as_is!(Money, RunId, CommitId, TreeId, ContentId, BTreeSet<String>, VecDeque<ContentId>);

impl<W: Wire> Wire for Option<W> {
    type Domain = Option<W::Domain>;

    fn store(domain: &Self::Domain) -> Self {
        domain.as_ref().map(W::store)
    }

    fn load(self) -> Self::Domain {
        self.map(W::load)
    }
}

impl<W: Wire> Wire for Vec<W> {
    type Domain = Vec<W::Domain>;

    fn store(domain: &Self::Domain) -> Self {
        domain.iter().map(W::store).collect()
    }

    fn load(self) -> Self::Domain {
        self.into_iter().map(W::load).collect()
    }
}

impl<Key: Clone + Ord, W: Wire> Wire for BTreeMap<Key, W> {
    type Domain = BTreeMap<Key, W::Domain>;

    fn store(domain: &Self::Domain) -> Self {
        domain.iter().map(|(key, value)| (key.clone(), W::store(value))).collect()
    }

    fn load(self) -> Self::Domain {
        self.into_iter().map(|(key, value)| (key, value.load())).collect()
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    type Domain = (A::Domain, B::Domain);

    fn store((first, second): &Self::Domain) -> Self {
        (A::store(first), B::store(second))
    }

    fn load(self) -> Self::Domain {
        (self.0.load(), self.1.load())
    }
}
