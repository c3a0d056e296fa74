//! The font that is built in, and how wide a text is in it.

use std::sync::Once;

use plotters::style::{FontDesc, FontFamily, FontStyle};

/// The name under which the font is registered, and what an SVG asks its viewer for. Verdana is as wide.
pub(super) const FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";

/// Plotters takes whole coordinates and hardly smooths edges, so it draws this much larger.
pub(super) const ZOOM: f64 = 4.0;

pub(super) fn font(size: f64) -> FontDesc<'static> {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        assert!(
            plotters::style::register_font(FAMILY, FontStyle::Normal, dejavu::sans::regular())
                .is_ok(),
            "the built-in font is whole"
        )
    });
    FontDesc::new(FontFamily::Name(FAMILY), ZOOM * size, FontStyle::Normal)
}

pub(super) fn text_width(text: &str, size: f64) -> f64 {
    font(size).box_size(text).map_or(0.0, |(width, _)| f64::from(width) / ZOOM)
}
