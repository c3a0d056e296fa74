//! A scene as SVG and PNG, with a font that is built in.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::font::{ZOOM, font};
use super::scene::{Anchor, Scene, Shape};
use super::style::Xy;

/// A PNG's pixel is the mean of so many squared, which leaves 1280 across: 300 to the inch on a paper's column.
const SHRINK: usize = 2;
const PIXELS_PER_METRE: u32 = 11_811;

fn zoomed(x: f64) -> i32 {
    (ZOOM * x).round() as i32
}

impl Scene {
    fn size(&self) -> (u32, u32) {
        (zoomed(Self::WIDTH) as u32, zoomed(self.height.ceil()) as u32)
    }

    fn draw<B: DrawingBackend>(&self, mut backend: B, is_vector: bool) {
        let point = |&(x, y): &Xy| (zoomed(x), zoomed(y));
        let (width, height) = self.size();
        let mut drawn =
            backend.draw_rect((0, 0), (width as i32, height as i32), &WHITE.filled(), true);
        for (shape, colour) in &self.shapes {
            let colour = RGBColor(colour.0, colour.1, colour.2);
            drawn = drawn.and(match shape {
                Shape::Path { points, width } if is_vector => backend.draw_path(
                    points.iter().map(point),
                    &colour.stroke_width(zoomed(*width) as u32),
                ),
                // Segment by segment, because a bitmap's joints shoot out at sharp turns.
                Shape::Path { points, width } => points.windows(2).try_for_each(|ends| {
                    backend.fill_polygon(
                        bar(ends[0], ends[1], *width).iter().map(point),
                        &colour.filled(),
                    )
                }),
                Shape::Polygon { corners, opacity } => {
                    backend.fill_polygon(corners.iter().map(point), &colour.mix(*opacity).filled())
                }
                Shape::Rectangle([from, to]) => {
                    backend.draw_rect(point(from), point(to), &colour.filled(), true)
                }
                Shape::Disc { centre, radius } => backend.draw_circle(
                    point(centre),
                    zoomed(*radius) as u32,
                    &colour.filled(),
                    true,
                ),
                Shape::Text { text, at, size, anchor } => {
                    let (across, turn) = match anchor {
                        Anchor::Left => (HPos::Left, FontTransform::None),
                        Anchor::Middle => (HPos::Center, FontTransform::None),
                        Anchor::Right => (HPos::Right, FontTransform::None),
                        Anchor::Upright => (HPos::Center, FontTransform::Rotate270),
                    };
                    // A bitmap centres the whole em, which leaves small letters above the middle.
                    let lift = if is_vector { 0.0 } else { 0.08 * size };
                    backend.draw_text(
                        text,
                        &font(*size)
                            .transform(turn)
                            .color(&colour)
                            .pos(Pos::new(across, VPos::Center)),
                        point(&(at.0, at.1 + lift)),
                    )
                }
            });
        }
        assert!(
            drawn.and_then(|()| backend.present()).is_ok(),
            "drawing into memory does not fail"
        );
    }

    pub fn to_svg(&self) -> String {
        let mut svg = String::new();
        let (width, height) = self.size();
        self.draw(SVGBackend::with_string(&mut svg, (width, height)), true);
        let shown = format!(
            "width=\"{}\" height=\"{}\" stroke-linejoin=\"round\"",
            Self::WIDTH,
            self.height.ceil()
        );
        svg.replacen(&format!("width=\"{width}\" height=\"{height}\""), &shown, 1)
    }

    pub fn to_png(&self) -> Vec<u8> {
        let width = self.size().0 as usize;
        let height = self.size().1 as usize;
        let mut large = vec![0; 3 * width * height];
        self.draw(BitMapBackend::with_buffer(&mut large, self.size()), false);
        let mut small = Vec::with_capacity(large.len() / (SHRINK * SHRINK));
        for lines in large.chunks(3 * width * SHRINK) {
            for byte in (0..width).step_by(SHRINK).flat_map(|x| 3 * x..3 * x + 3) {
                let sum: usize = (0..SHRINK * SHRINK)
                    .map(|i| usize::from(lines[byte + 3 * (i / SHRINK * width + i % SHRINK)]))
                    .sum();
                small.push((sum / (SHRINK * SHRINK)) as u8);
            }
        }
        let mut bytes = Vec::new();
        let mut encoder =
            png::Encoder::new(&mut bytes, (width / SHRINK) as u32, (height / SHRINK) as u32);
        encoder.set_compression(png::Compression::Default);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_pixel_dims(Some(png::PixelDimensions {
            xppu: PIXELS_PER_METRE,
            yppu: PIXELS_PER_METRE,
            unit: png::Unit::Meter,
        }));
        encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(&small))
            .expect("memory takes an image of the stated size");
        bytes
    }
}

/// The corners of a straight line of this width.
fn bar(from: Xy, to: Xy, width: f64) -> [Xy; 4] {
    // A filled polygon includes its outline, which is one large pixel wide.
    let half = (width - 1.0 / ZOOM).max(0.0)
        / 2.0
        / (to.0 - from.0).hypot(to.1 - from.1).max(f64::MIN_POSITIVE);
    let dx = (to.1 - from.1) * half;
    let dy = (from.0 - to.0) * half;
    [
        (from.0 + dx, from.1 + dy),
        (to.0 + dx, to.1 + dy),
        (to.0 - dx, to.1 - dy),
        (from.0 - dx, from.1 - dy),
    ]
}
