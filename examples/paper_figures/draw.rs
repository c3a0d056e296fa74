//! Panels of lines and points, side by side in a PNG file.

use std::ops::Range;
use std::path::Path;

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::Outcome;

/// Okabe and Ito's colours, which are safe for colour-blind readers.
pub const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
pub const GREY: RGBColor = RGBColor(170, 170, 170);
const FONT: &str = "sans-serif";
/// In pixels.
const PANEL: (u32, u32) = (600, 480);
const LEGEND_HEIGHT: u32 = 56;
const LEGEND_COLUMNS: usize = 3;

pub enum Mark {
    Line,
    Dashed,
    Cross,
    /// Points with these half-widths.
    Bars(Vec<f64>),
}

pub struct Series {
    /// Empty for none in the legend.
    pub label: String,
    pub colour: RGBColor,
    pub mark: Mark,
    pub points: Vec<(f64, f64)>,
}

impl Series {
    pub fn new(
        label: impl Into<String>,
        colour: RGBColor,
        mark: Mark,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        Self { label: label.into(), colour, mark, points: points.into_iter().collect() }
    }
}

pub struct Panel {
    pub title: String,
    pub x: (&'static str, Range<f64>),
    pub y: (&'static str, Range<f64>),
    pub series: Vec<Series>,
}

pub fn draw(path: &Path, columns: usize, panels: &[Panel]) -> Outcome<()> {
    plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| "the font is damaged")?;
    let rows = panels.len().div_ceil(columns);
    let (width, height) = (PANEL.0 * columns as u32, PANEL.1 * rows as u32);
    let mut pixels = vec![0; 3 * (width * height) as usize];
    let root = BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area();
    root.fill(&WHITE)?;
    for (area, panel) in root.split_evenly((rows, columns)).iter().zip(panels) {
        let (plot, legend) = area.split_vertically(PANEL.1 - LEGEND_HEIGHT);
        draw_panel(&plot, panel)?;
        draw_legend(&legend, panel)?;
    }
    drop(root);
    let mut encoder = png::Encoder::new(std::fs::File::create(path)?, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(&pixels)?;
    println!("wrote {}", path.display());
    Ok(())
}

fn draw_panel(area: &DrawingArea<BitMapBackend<'_>, Shift>, panel: &Panel) -> Outcome<()> {
    let mut builder = ChartBuilder::on(area);
    builder
        .caption(&panel.title, (FONT, 21))
        .margin(10)
        .margin_right(34)
        .x_label_area_size(48)
        .y_label_area_size(72);
    let mut chart = builder.build_cartesian_2d(panel.x.1.clone(), panel.y.1.clone())?;
    let tick = |x: &f64| format!("{}", (x * 1e9).round() / 1e9 + 0.0);
    let mut mesh = chart.configure_mesh();
    mesh.x_desc(panel.x.0)
        .y_desc(panel.y.0)
        .x_labels(6)
        .y_labels(7)
        .x_label_formatter(&tick)
        .y_label_formatter(&tick);
    mesh.label_style((FONT, 17)).max_light_lines(0).bold_line_style(BLACK.mix(0.08)).draw()?;
    // Plotters would clamp a point that is out of range to the frame, so a line is broken there.
    let is_inside = |&(_, y): &(f64, f64)| (panel.y.1.start..=panel.y.1.end).contains(&y);
    for Series { colour, mark, points, .. } in &panel.series {
        let style = colour.stroke_width(if *colour == GREY { 1 } else { 2 });
        for piece in points.split(|point| !is_inside(point)).map(<[_]>::to_vec) {
            match mark {
                // Segment by segment, because the joints of a thick line shoot out at sharp turns.
                Mark::Line => {
                    chart.draw_series(piece.windows(2).map(|ends| PathElement::new(ends, style)))?
                }
                Mark::Dashed => chart.draw_series(DashedLineSeries::new(piece, 7, 5, style))?,
                Mark::Cross => {
                    chart.draw_series(piece.into_iter().map(|point| Cross::new(point, 5, style)))?
                }
                Mark::Bars(_) => chart.draw_series(
                    piece.into_iter().map(|point| Circle::new(point, 4, colour.filled())),
                )?,
            };
        }
        if let Mark::Bars(widths) = mark {
            chart.draw_series(points.iter().zip(widths).map(|(&(x, y), width)| {
                PathElement::new([(x, y - width), (x, y + width)], style)
            }))?;
        }
    }
    Ok(())
}

/// Below the plot, where it hides no data.
fn draw_legend(area: &DrawingArea<BitMapBackend<'_>, Shift>, panel: &Panel) -> Outcome<()> {
    for (i, series) in panel.series.iter().filter(|series| !series.label.is_empty()).enumerate() {
        let x = 70 + 172 * (i % LEGEND_COLUMNS) as i32;
        let y = 10 + 22 * (i / LEGEND_COLUMNS) as i32;
        let style = series.colour.stroke_width(2);
        match series.mark {
            Mark::Line => area.draw(&PathElement::new([(x, y), (x + 22, y)], style))?,
            Mark::Dashed => [0, 14].iter().try_for_each(|dx| {
                area.draw(&PathElement::new([(x + dx, y), (x + dx + 8, y)], style))
            })?,
            Mark::Cross => area.draw(&Cross::new((x + 11, y), 5, style))?,
            Mark::Bars(_) => area.draw(&Circle::new((x + 11, y), 4, series.colour.filled()))?,
        }
        area.draw(&Text::new(series.label.clone(), (x + 28, y - 8), (FONT, 17)))?;
    }
    Ok(())
}
