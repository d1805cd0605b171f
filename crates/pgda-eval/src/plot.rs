//! The curves of a training run.

use std::fs;
use std::path::Path;

use pgda::LOSS_LOG;
use pgda::train::Step;
use plotters::prelude::*;

use crate::error::Error;

pub(crate) type Fault = Box<dyn std::error::Error>;

pub(crate) const BLUE: RGBColor = RGBColor(0, 114, 178);
pub(crate) const ORANGE: RGBColor = RGBColor(213, 94, 0);
pub(crate) const GREEN: RGBColor = RGBColor(0, 158, 115);
/// A logarithmic axis has to end somewhere.
const LEAST_LOSS: f32 = 1e-4;

/// Draws the log of an answerer's training as `loss.svg` beside it.
pub fn plot_training(folder: &Path) -> Result<(), Error> {
    let at = |name: &str| {
        let path = folder.join(name);
        move |cause: Fault| Error::Plot { path, cause: cause.to_string() }
    };
    let read = || -> Result<Vec<Step>, Fault> {
        Ok(fs::read_to_string(folder.join(LOSS_LOG))?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
    };
    let steps = read().map_err(at(LOSS_LOG))?;
    Ok(pgda::data::write_text(folder.join("loss.svg"), &draw(&steps).map_err(at("loss.svg"))?)?)
}

fn draw(steps: &[Step]) -> Result<String, Fault> {
    let mut svg = String::new();
    let page = SVGBackend::with_string(&mut svg, (800, 450)).into_drawing_area();
    page.fill(&WHITE)?;
    let (across, highest) = (0..steps.len() + 1, steps.iter().map(|step| step.loss).fold(1.0, f32::max));
    // A point is the mean of a few steps, since one step's loss is mostly noise.
    let mean =
        |some: &[Step]| (some[some.len() / 2].step, some.iter().map(|step| step.loss).sum::<f32>() / some.len() as f32);
    let losses: Vec<_> = steps
        .chunks(steps.len().div_ceil(100).max(1))
        .map(mean)
        .map(|(step, loss)| (step, loss.max(LEAST_LOSS)))
        .collect();
    let held_out = || steps.iter().filter_map(|step| Some((step.step, step.held_out?)));
    let lowest =
        losses.iter().map(|&(_, loss)| loss).chain(held_out().map(|(_, scores)| scores.loss)).fold(0.5, f32::min);

    let mut chart = ChartBuilder::on(&page)
        .margin(15)
        .x_label_area_size(45)
        .y_label_area_size(65)
        .right_y_label_area_size(55)
        .build_cartesian_2d(across.clone(), (lowest.max(LEAST_LOSS) / 1.5..highest * 1.5).log_scale())?
        .set_secondary_coord(across, 0.0_f32..1.0);
    let font = ("sans-serif", 16);
    chart.configure_mesh().light_line_style(TRANSPARENT).x_desc("step").y_desc("loss").label_style(font).draw()?;
    let key = |colour: RGBColor| move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(2));
    chart.draw_series(LineSeries::new(losses, BLUE.stroke_width(2)))?.label("training loss").legend(key(BLUE));
    if held_out().next().is_some() {
        let line =
            |points: Vec<_>, colour: RGBColor| LineSeries::new(points, colour.filled().stroke_width(2)).point_size(3);
        let losses = held_out().map(|(step, scores)| (step, scores.loss.max(LEAST_LOSS))).collect();
        chart.draw_series(line(losses, ORANGE))?.label("held-out loss").legend(key(ORANGE));
        let exact = held_out().map(|(step, scores)| (step, scores.exact_match)).collect();
        chart.draw_secondary_series(line(exact, GREEN))?.label("held-out exact match").legend(key(GREEN));
        chart.configure_secondary_axes().y_desc("exact match").label_style(font).draw()?;
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::LowerLeft)
        .background_style(WHITE)
        .border_style(BLACK)
        .label_font(font)
        .draw()?;
    page.present()?;
    drop(chart);
    drop(page);
    Ok(svg)
}
