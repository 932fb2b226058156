//! Where a package comes from.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum PackageSource {
    /// The package manager's usual index, or a place that is not recorded.
    #[default]
    Default,
    /// The address of one wheel, archive or repository.
    Address(String),
    /// Indexes and pages of links, besides the usual one or in its place.
    Indexes(Vec<String>),
}

impl PackageSource {
    /// Its addresses as one text, in which a flavour may be named.
    pub fn label(&self) -> Option<String> {
        match self {
            Self::Address(address) => Some(address.clone()),
            Self::Indexes(indexes) => Some(indexes.join(" ")),
            Self::Default => None,
        }
    }
}
