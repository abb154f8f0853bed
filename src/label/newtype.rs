//! The plumbing that the string types of this module share.
//!
//! Each comes as a borrowed and an owned type, like `Path` and `PathBuf`. The borrowed one is what lets a graph hand out
//! labels that point straight into its memory-mapped file.

/// Defines a borrowed string type and its owned twin. Both compare, hash, print and serialize as their text does.
macro_rules! string_type {
    ($(#[$doc:meta])* $borrowed:ident, $owned:ident, $archived:ident) => {
        $(#[$doc])*
        #[derive(PartialEq, Eq, PartialOrd, Ord, Hash, ref_cast::RefCastCustom, serde::Serialize)]
        #[repr(transparent)]
        #[serde(transparent)]
        pub struct $borrowed(str);

        #[doc = concat!("An owned [`", stringify!($borrowed), "`].")]
        #[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
        #[rkyv(archived = $archived, derive(PartialEq, Eq, PartialOrd, Ord, Hash))]
        #[serde(transparent)]
        pub struct $owned(String);

        impl $borrowed {
            /// Wraps text that is known to have this type's form.
            #[ref_cast::ref_cast_custom]
            pub const fn new(text: &str) -> &Self;

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl $owned {
            /// Wraps text that is known to have this type's form.
            pub fn from_string(text: String) -> Self {
                Self(text)
            }
        }

        impl std::ops::Deref for $borrowed {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::ops::Deref for $owned {
            type Target = $borrowed;

            fn deref(&self) -> &$borrowed {
                $borrowed::new(&self.0)
            }
        }

        impl std::ops::Deref for $archived {
            type Target = $borrowed;

            fn deref(&self) -> &$borrowed {
                $borrowed::new(&self.0)
            }
        }

        impl std::borrow::Borrow<$borrowed> for $owned {
            fn borrow(&self) -> &$borrowed {
                self
            }
        }

        impl ToOwned for $borrowed {
            type Owned = $owned;

            fn to_owned(&self) -> $owned {
                $owned(self.0.to_owned())
            }
        }

        impl From<&$borrowed> for $owned {
            fn from(borrowed: &$borrowed) -> Self {
                borrowed.to_owned()
            }
        }

        impl<'a> From<&'a $borrowed> for std::borrow::Cow<'a, $borrowed> {
            fn from(borrowed: &'a $borrowed) -> Self {
                Self::Borrowed(borrowed)
            }
        }

        impl From<$owned> for std::borrow::Cow<'_, $borrowed> {
            fn from(owned: $owned) -> Self {
                Self::Owned(owned)
            }
        }

        impl From<$owned> for String {
            fn from(owned: $owned) -> Self {
                owned.0
            }
        }

        impl PartialEq<&$borrowed> for $owned {
            fn eq(&self, other: &&$borrowed) -> bool {
                self.0 == other.0
            }
        }

        $crate::label::text_traits!($borrowed);
        $crate::label::text_traits!($owned);
    };
}

/// Lets a string type be printed, and compared with plain text.
macro_rules! text_traits {
    ($name:ident) => {
        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl PartialEq<str> for $name {
            fn eq(&self, other: &str) -> bool {
                self.as_str() == other
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, other: &&str) -> bool {
                self.as_str() == *other
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(&self.0, f)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Debug::fmt(&self.0, f)
            }
        }
    };
}

pub(crate) use {string_type, text_traits};
