//! Each cell's F1 with its interval.

use plotters::prelude::*;

use super::{Condition, Outcome};
use crate::bootstrap::interval;
use crate::plot::{BLUE, Fault, GREEN, ORANGE};

const COLOURS: [RGBColor; 4] = [BLUE, ORANGE, GREEN, RGBColor(204, 121, 167)];
const FONT: (&str, u32) = ("sans-serif", 16);

pub(super) fn draw(title: &str, conditions: &[Condition], outcomes: &[Outcome]) -> Result<String, Fault> {
    let bars = |condition| {
        outcomes
            .iter()
            .map(|outcome| (outcome.summary(condition).f1, interval(&outcome.f1(condition))))
            .collect::<Vec<_>>()
    };
    let series: Vec<_> = (0..conditions.len()).map(bars).collect();
    let ends = || series.iter().flatten().flat_map(|(_, ends)| *ends);
    let across = (ends().fold(1.0, f64::min) - 0.02).max(0.0)..(ends().fold(0.0, f64::max) + 0.02).min(1.0);
    let longest = outcomes.iter().map(|outcome| outcome.name.chars().count()).max().unwrap_or(0).min(40) as u32;
    let height = 130 + outcomes.len() as u32 * (22 + 10 * conditions.len() as u32);

    let mut svg = String::new();
    let page = SVGBackend::with_string(&mut svg, (860, height)).into_drawing_area();
    page.fill(&WHITE)?;
    let (top, legend) = page.split_vertically(height - 30);
    let mut chart = ChartBuilder::on(&top)
        .caption(title, (FONT.0, 20))
        .margin(15)
        .x_label_area_size(45)
        .y_label_area_size(20 + 8 * longest)
        .build_cartesian_2d(across, 0.5 - outcomes.len() as f64..0.5)?;
    // The first cell is at the top, at zero.
    let name = |y: &f64| {
        outcomes
            .get(-y.round() as usize)
            .filter(|_| (y - y.round()).abs() < 1e-6)
            .map_or(String::new(), |outcome| outcome.name.clone())
    };
    let mut mesh = chart.configure_mesh();
    mesh.light_line_style(TRANSPARENT).disable_y_mesh().y_labels(outcomes.len() + 1).y_label_formatter(&name);
    mesh.x_desc("F1, with its 95% interval").label_style(FONT).draw()?;
    for (place, ((condition, bars), colour)) in conditions.iter().zip(series).zip(COLOURS).enumerate() {
        let y = |row: usize| -(row as f64) - 0.6 * ((place as f64 + 0.5) / conditions.len() as f64 - 0.5);
        let rows = || bars.iter().enumerate();
        chart.draw_series(
            rows().map(|(row, (_, ends))| PathElement::new(ends.map(|x| (x, y(row))), colour.stroke_width(2))),
        )?;
        chart.draw_series(rows().map(|(row, &(f1, _))| Circle::new((f1, y(row)), 4, colour.filled())))?;
        let x = 30 + [0, 90, 290, 430][place];
        legend.draw(&Circle::new((x, 10), 4, colour.filled()))?;
        legend.draw(&Text::new(condition.name.as_str(), (x + 10, 4), FONT))?;
    }
    page.present()?;
    drop((chart, top, legend, page));
    Ok(svg)
}
