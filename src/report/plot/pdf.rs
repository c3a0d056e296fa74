//! A scene as a PDF. Its text stays text, in the part of the built-in font that it needs.

use std::collections::BTreeMap;

use miniz_oxide::deflate::compress_to_vec_zlib;
use pdf_writer::types::{
    CidFontType, FontFlags, LineCapStyle, LineJoinStyle, SystemInfo, UnicodeCmap,
};
use pdf_writer::{Content, Filter, Name, Pdf, Rect, Ref, Str};
use subsetter::GlyphRemapper;
use ttf_parser::{Face, GlyphId};

use super::scene::{Anchor, Scene, Shape};
use super::style::Xy;

/// The picture is then 3.3 inches wide, as a paper's column is.
const POINTS_PER_PIXEL: f32 = 72.0 / 192.0;
/// Plotters gives a font's size as the height of a line, which is this many ems.
const LINE_HEIGHT: f64 = 1.24;
/// In ems: from the baseline up to the middle of the small letters.
const MIDDLE: f32 = 0.27;
/// zlib's default.
const COMPRESSION: u8 = 6;

const FONT: Name<'_> = Name(b"F");
/// The six capitals say that it is a subset.
const FONT_NAME: Name<'_> = Name(b"QBIASF+DejaVuSans");
const SYSTEM: SystemInfo<'_> =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

/// The font, and the glyphs that have been used, numbered as in the subset.
struct Glyphs {
    face: Face<'static>,
    numbers: GlyphRemapper,
    characters: BTreeMap<u16, char>,
}

impl Scene {
    pub fn to_pdf(&self) -> Vec<u8> {
        let face = Face::parse(dejavu::sans::regular(), 0).expect("the built-in font is whole");
        let mut glyphs =
            Glyphs { face, numbers: GlyphRemapper::new(), characters: BTreeMap::new() };
        let height = POINTS_PER_PIXEL * self.height.ceil() as f32;
        let mut opacities = BTreeMap::new();
        let mut content = Content::new();
        content.transform([POINTS_PER_PIXEL, 0.0, 0.0, -POINTS_PER_PIXEL, 0.0, height]);
        content.set_line_join(LineJoinStyle::RoundJoin);
        for (shape, colour) in &self.shapes {
            let [red, green, blue] =
                [colour.0, colour.1, colour.2].map(|part| f32::from(part) / 255.0);
            content.save_state().set_fill_rgb(red, green, blue).set_stroke_rgb(red, green, blue);
            match shape {
                Shape::Path { points, width } => {
                    trace(content.set_line_width(*width as f32), points).stroke()
                }
                Shape::Polygon { corners, opacity } => {
                    let name = format!("O{opacity}");
                    content.set_parameters(Name(name.as_bytes()));
                    opacities.insert(name, *opacity as f32);
                    trace(&mut content, corners).fill_nonzero()
                }
                &Shape::Rectangle([(left, top), (right, bottom)]) => trace(
                    &mut content,
                    &[(left, top), (right, top), (right, bottom), (left, bottom)],
                )
                .fill_nonzero(),
                // A line of no length, with round ends.
                &Shape::Disc { centre, radius } => {
                    content
                        .set_line_cap(LineCapStyle::RoundCap)
                        .set_line_width(2.0 * radius as f32);
                    trace(&mut content, &[centre, centre]).stroke()
                }
                Shape::Text { text, at, size, anchor } => {
                    glyphs.show(&mut content, text, *at, *size, *anchor)
                }
            }
            .restore_state();
        }

        let [catalog, pages, page, stream, font] = [1, 2, 3, 4, 5].map(Ref::new);
        let mut pdf = Pdf::new();
        pdf.catalog(catalog).pages(pages);
        pdf.pages(pages).kids([page]).count(1);
        {
            let mut page = pdf.page(page);
            let width = POINTS_PER_PIXEL * Self::WIDTH as f32;
            page.parent(pages).contents(stream).media_box(Rect::new(0.0, 0.0, width, height));
            let mut resources = page.resources();
            resources.fonts().pair(FONT, font);
            let mut states = resources.ext_g_states();
            for (name, opacity) in opacities {
                states.insert(Name(name.as_bytes())).dict().pair(Name(b"ca"), opacity);
            }
        }
        pdf.stream(stream, &compress_to_vec_zlib(&content.finish(), COMPRESSION))
            .filter(Filter::FlateDecode);
        glyphs.embed(&mut pdf, font);
        pdf.finish()
    }
}

fn trace<'a>(content: &'a mut Content, points: &[Xy]) -> &'a mut Content {
    let (x, y) = points.first().copied().unwrap_or_default();
    content.move_to(x as f32, y as f32);
    for &(x, y) in points.iter().skip(1) {
        content.line_to(x as f32, y as f32);
    }
    content
}

impl Glyphs {
    /// In ems.
    fn advance(&self, glyph: u16) -> f32 {
        f32::from(self.face.glyph_hor_advance(GlyphId(glyph)).unwrap_or(0))
            / f32::from(self.face.units_per_em())
    }

    fn show<'a>(
        &mut self,
        content: &'a mut Content,
        text: &str,
        (x, y): Xy,
        size: f64,
        anchor: Anchor,
    ) -> &'a mut Content {
        let em = (size / LINE_HEIGHT) as f32;
        let mut bytes = Vec::new();
        let mut width = 0.0;
        for character in text.chars() {
            let glyph = self.face.glyph_index(character).map_or(0, |glyph| glyph.0);
            let number = self.numbers.remap(glyph);
            self.characters
                .insert(number, if glyph == 0 { char::REPLACEMENT_CHARACTER } else { character });
            bytes.extend(number.to_be_bytes());
            width += em * self.advance(glyph);
        }
        let (x, y) = (x as f32, y as f32);
        let matrix = match anchor {
            Anchor::Left => [1.0, 0.0, 0.0, -1.0, x, y + MIDDLE * em],
            Anchor::Middle => [1.0, 0.0, 0.0, -1.0, x - width / 2.0, y + MIDDLE * em],
            Anchor::Right => [1.0, 0.0, 0.0, -1.0, x - width, y + MIDDLE * em],
            Anchor::Upright => [0.0, -1.0, -1.0, 0.0, x + MIDDLE * em, y + width / 2.0],
        };
        content.begin_text().set_font(FONT, em).set_text_matrix(matrix).show(Str(&bytes)).end_text()
    }

    /// Writes the object `font`, and the four after it. A font's measures are in thousandths of an em.
    fn embed(&self, pdf: &mut Pdf, font: Ref) {
        let [descendant, descriptor, to_unicode, file] =
            [1, 2, 3, 4].map(|i| Ref::new(font.get() + i));
        pdf.type0_font(font)
            .base_font(FONT_NAME)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(descendant)
            .to_unicode(to_unicode);
        pdf.cid_font(descendant)
            .subtype(CidFontType::Type2)
            .base_font(FONT_NAME)
            .system_info(SYSTEM)
            .font_descriptor(descriptor)
            .cid_to_gid_map_predefined(Name(b"Identity"))
            .widths()
            .consecutive(0, self.numbers.remapped_gids().map(|glyph| 1000.0 * self.advance(glyph)));
        // The measures of DejaVu Sans.
        pdf.font_descriptor(descriptor)
            .name(FONT_NAME)
            .flags(FontFlags::SYMBOLIC)
            .bbox(Rect::new(-1021.0, -463.0, 1793.0, 1232.0))
            .italic_angle(0.0)
            .ascent(760.0)
            .descent(-240.0)
            .cap_height(729.0)
            .stem_v(95.0)
            .font_file2(file);
        let mut map = UnicodeCmap::new(Name(b"Custom"), SYSTEM);
        for (&number, &character) in &self.characters {
            map.pair(number, character);
        }
        pdf.cmap(to_unicode, &map.finish());
        let subset = subsetter::subset(dejavu::sans::regular(), 0, &self.numbers)
            .expect("the built-in font is whole");
        pdf.stream(file, &compress_to_vec_zlib(&subset, COMPRESSION)).filter(Filter::FlateDecode);
    }
}
