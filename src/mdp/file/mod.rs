//! Reading environments from files, and writing them.

mod excerpt;
mod options;
mod outline;
mod policy;
mod syntax;
mod text;
pub(super) mod write;

use std::io::{Cursor, Read, Seek};
use std::path::Path;

pub(crate) use excerpt::Source;
pub use options::LoadOptions;
pub(crate) use policy::read_policy;
pub(super) use text::{decode, open, read_all, unreadable};
pub(crate) use text::{read as read_text, read_saved};

use super::error::PathStep;
#[cfg(feature = "import")]
use super::import::{
    NPY_MAGIC, RawMdp, ZIP_MAGIC, check_is_no_log, has_header, other_format, read_archive,
    read_pair, read_table,
};
use super::limits::check_fraction;
use super::{Mdp, MdpBuilder, MdpError, MdpErrorKind, builtins, nearest};
use syntax::Environment;

impl Mdp {
    /// Loads a RON file, a CSV or TSV transition list or NumPy arrays, or else the [built-in](builtins) of that name.
    pub fn load(file_or_name: impl AsRef<Path>) -> Result<Self, MdpError> {
        Self::load_with(file_or_name, &LoadOptions::default())
    }

    /// As [`Mdp::load`], with changes.
    pub fn load_with(
        file_or_name: impl AsRef<Path>,
        options: &LoadOptions,
    ) -> Result<Self, MdpError> {
        Self::load_within(Path::new(""), file_or_name.as_ref(), options)
    }

    /// With a relative path taken from `folder`.
    pub(crate) fn load_within(
        folder: &Path,
        name: &Path,
        options: &LoadOptions,
    ) -> Result<Self, MdpError> {
        let path = &folder.join(name);
        let name = name.to_string_lossy();
        let origin = path.to_string_lossy();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let builtin = builtins()
            .iter()
            .find(|builtin| name.strip_suffix(".ron").unwrap_or(&name) == builtin.name);
        let mut mdp = match builtin {
            // A folder of results may well have its environment's name.
            Some(builtin) if !path.is_file() => {
                parse(Source::new(builtin.name, builtin.source), &stem, options)
            }
            _ if matches!(path.try_exists(), Ok(false)) => {
                let suggestion = nearest(&stem, builtins().iter().map(|builtin| builtin.name));
                Err(MdpErrorKind::NotFound { name: origin.to_string(), suggestion }.into())
            }
            _ => match open(path)? {
                // A pipe cannot be read twice.
                (pipe, u64::MAX) => {
                    let bytes = text::read_all(pipe, u64::MAX, path)?;
                    read(&mut Cursor::new(&bytes), bytes.len() as u64, path, options)
                }
                (mut file, size) => read(&mut file, size, path, options),
            },
        }?;
        mdp.origin.arguments = [origin.into_owned()].into_iter().chain(options.flags()).collect();
        mdp.with_features_of(options, folder)
    }

    fn with_features_of(self, options: &LoadOptions, folder: &Path) -> Result<Self, MdpError> {
        match &options.features {
            Some(spelling) => self.with_features_within(folder, spelling),
            None => Ok(self),
        }
    }

    /// As [`Mdp::load_with`], from the contents of a file that would have this name.
    pub fn from_bytes(
        bytes: &[u8],
        file_name: impl AsRef<Path>,
        options: &LoadOptions,
    ) -> Result<Self, MdpError> {
        read(&mut Cursor::new(bytes), bytes.len() as u64, file_name.as_ref(), options)?
            .with_features_of(options, Path::new(""))
    }

    /// Reads the text of a RON file.
    pub fn from_ron(text: &str) -> Result<Self, MdpError> {
        parse(Source::new("<text>", &text::normalise(text)), "unnamed", &LoadOptions::default())
    }
}

/// A file or its bytes, behind one type so that the readers are compiled once.
trait ReadSeek: Read + Seek {}

impl<T: Read + Seek> ReadSeek for T {}

/// The contents tell the format. Where they leave a doubt, the extension decides whose errors to give.
#[cfg(feature = "import")]
fn read(
    mut reader: &mut dyn ReadSeek,
    size: u64,
    path: &Path,
    options: &LoadOptions,
) -> Result<Mdp, MdpError> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut magic = Vec::new();
    (&mut reader)
        .take(NPY_MAGIC.len() as u64)
        .read_to_end(&mut magic)
        .and_then(|_| reader.rewind())
        .map_err(text::unreadable(path))?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let name_the_format = |error: MdpError| other_format(&extension).unwrap_or(error);
    if magic.starts_with(ZIP_MAGIC) && magic.get(2).is_some_and(u8::is_ascii_control)
        || extension == "npz" && magic != NPY_MAGIC
    {
        let raw = read_archive(reader, options).map_err(name_the_format)?;
        return raw.build(&name, options, None);
    }
    if magic == NPY_MAGIC || extension == "npy" {
        return read_pair(reader, size, options)?.build(&name, options, None);
    }
    if extension != "ron" {
        check_is_no_log(&mut reader, path)?;
        reader.rewind().map_err(text::unreadable(path))?;
    }
    let origin = path.to_string_lossy();
    let text = text::decode(&text::read_all(reader, size, path)?).map_err(name_the_format)?;
    let source = Source::new(&origin, &text);
    let is_named_so = ["csv", "tsv", "tab"].contains(&extension.as_str());
    if extension != "ron" && !is_ron(source.text) && (is_named_so || has_header(source.text)) {
        return read_table(source, options)?.build(&name, options, Some(source));
    }
    parse(source, &name, options)
        .map_err(|error| if is_ron(source.text) { error } else { name_the_format(error) })
}

#[cfg(not(feature = "import"))]
fn read(
    reader: &mut dyn ReadSeek,
    size: u64,
    path: &Path,
    options: &LoadOptions,
) -> Result<Mdp, MdpError> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let is_named_ron = path.extension().is_some_and(|extension| extension == "ron");
    match text::decode(&text::read_all(reader, size, path)?) {
        Ok(text) if is_named_ron || is_ron(&text) => {
            parse(Source::new(&path.to_string_lossy(), &text), &name, options)
        }
        Err(error) if is_named_ron => Err(error),
        _ => Err(needs_import("reading a file that is not RON")),
    }
}

#[cfg(not(feature = "import"))]
pub(super) fn needs_import(what: &str) -> MdpError {
    MdpErrorKind::Syntax(format!("{what} needs the cargo feature `import` of qbias").into()).into()
}

/// A list's title may begin like one of the forms, but hardly go on to name their field.
pub(super) fn is_ron(text: &str) -> bool {
    let opens = |line: &str, form: &str| {
        line.trim_start().strip_prefix(form).is_some_and(|rest| rest.trim_start().starts_with('('))
    };
    text.lines()
        .any(|line| ["Table", "Grid", "Garnet", "Taxi"].iter().any(|form| opens(line, form)))
        && text.contains("discount:")
}

fn parse(source: Source<'_>, default_name: &str, options: &LoadOptions) -> Result<Mdp, MdpError> {
    options.allow(&[], "a RON file")?;
    if let Some(discount) = options.discount {
        check_fraction(discount, || "the discount".into())?;
    }
    let settle = |name: &mut String, discount: &mut f64| {
        if name.is_empty() {
            default_name.clone_into(name);
        }
        *discount = options.discount.unwrap_or(*discount);
    };
    let (built, features) = match source.parse()? {
        Environment::Table(mut table) => {
            settle(&mut table.name, &mut table.discount);
            let syntax::Table { name, discount, exact, start, terminal, transitions, features } =
                table;
            (MdpBuilder { name, discount, exact, start, terminal, transitions }.build(), features)
        }
        Environment::Grid(mut grid) => {
            settle(&mut grid.name, &mut grid.discount);
            let features = grid.features.take();
            (grid.build(), features)
        }
        Environment::Garnet(mut garnet) => {
            settle(&mut garnet.name, &mut garnet.discount);
            (garnet.build(), garnet.features)
        }
        Environment::Taxi(mut taxi) => {
            settle(&mut taxi.name, &mut taxi.discount);
            (taxi.build(), taxi.features)
        }
    };
    let mut mdp = built.map_err(|error| match error.place() {
        // The file's own discount is not at fault when it was replaced.
        [PathStep::Field("discount")] if options.discount.is_some() => error,
        _ => source.place(error),
    })?;
    if let (Some(features), None) = (features, &options.features) {
        let folder = Path::new(source.origin).parent().unwrap_or(Path::new(""));
        let built = features.build(&mdp, folder);
        // A fault in a file of features has its line already.
        mdp.set_features(
            built.map_err(
                |error| if error.line().is_some() { error } else { source.place(error) },
            )?,
        );
    }
    if options.changes_states() {
        #[cfg(feature = "import")]
        return RawMdp::of(&mdp).build(mdp.name(), options, None).map(|mut part| {
            part.set_features(
                mdp.features.as_ref().map(|features| features.restricted(&mdp, &part)),
            );
            part
        });
        #[cfg(not(feature = "import"))]
        return Err(needs_import("changing the terminal or start states of a file"));
    }
    Ok(mdp)
}
