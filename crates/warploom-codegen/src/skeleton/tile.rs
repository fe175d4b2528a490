//! Writes the index arithmetic of a mapping: from a tile and a thread to a batch of places, and from those to points.

use std::fmt::Write;

use super::{Group, Mapping};

pub(super) fn indexing(mapping: &Mapping) -> String {
    let tile = &mapping.tile;
    let only = [Group { axes: mapping.rank as u8, threads: 0, points: mapping.items as u8 }];
    let groups = if tile.is_flat() { &only } else { tile.groups() };
    format!(
        "constexpr int GROUPS = {count};
constexpr bool TILED = {tiled}, UNGUARDED = {unguarded};

// A point, as its number within each group of axes.
struct Place {{ Count at[GROUPS]; }};
// One thread's part of a tile: along each group, places from `first`, `step` apart, that count if they are before `end`.
struct Batch {{ Place first, step, end; }};

{}
{}
{}",
        locate(mapping, groups),
        place_of(groups),
        if tile.is_flat() { FLAT.into() } else { batch_of(mapping, groups) },
        count = groups.len(),
        tiled = !tile.is_flat(),
        unguarded = tile.unguarded,
    )
}

fn locate(mapping: &Mapping, groups: &[Group]) -> String {
    let mut text =
        String::from("WL_FN Point locate(const Arguments& arguments, Place place) {\n    Point point = {};\n");
    let mut axes = mapping.order.iter().enumerate();
    for (number, group) in groups.iter().enumerate() {
        for (left, (step, axis)) in (0..group.axes).rev().zip(&mut axes) {
            let rest = format!("place.at[{number}]");
            let along = if left > 0 { format!("take({rest}, arguments.axes[{step}])") } else { rest };
            let _ = writeln!(text, "    point.at[{axis}] = i64(Count(arguments.axes[{step}].lower) + {along});");
        }
    }
    text + "    return point;\n}\n"
}

fn place_of(groups: &[Group]) -> String {
    let (mut text, mut before) =
        (String::from("WL_FN Place place_of(const Batch& batch, int item) {\n    Place place = batch.first;\n"), 1);
    for (number, Group { points, .. }) in groups.iter().enumerate().filter(|(_, group)| group.points > 1) {
        let _ =
            writeln!(text, "    place.at[{number}] += Count(item / {before} % {points}) * batch.step.at[{number}];");
        before *= u32::from(*points);
    }
    text + "    return place;\n}\n"
}

/// With one group the block's size may be known only at run time, and points may come in packs after a head.
const FLAT: &str =
    "WL_FN Point locate(const Arguments& arguments, Count position) { return locate(arguments, Place{{position}}); }
WL_FN Count position_of(const Batch&, const Place& place) { return place.at[0]; }

WL_FN bool batch_of(const Arguments& arguments, Count tile, Count head, Count end, Batch& batch) {
    const Count step = Count(threads()) * WIDTH;
    batch = {{{head + tile * step * ITEMS + wl::thread() * WIDTH}}, {{step}}, {{end}}};
    return batch.first.at[0] < end;
}
";

fn batch_of(mapping: &Mapping, groups: &[Group]) -> String {
    let position = (0..groups.len()).rev().map(|number| format!("place.at[{number}]")).enumerate();
    let position = position.fold(String::new(), |slower, (depth, at)| match depth {
        0 => at,
        _ => format!("({slower}) * batch.end.at[{}] + {at}", groups.len() - 1 - depth),
    });
    let mut text = format!(
        "WL_FN Count position_of(const Batch& batch, const Place& place) {{ return {position}; }}

WL_FN bool batch_of(const Arguments& arguments, Count tile, Count, Count, Batch& batch) {{
    if (tile >= Count(arguments.tiles)) return false;
"
    );
    for (step, &number) in mapping.tile.outer[..groups.len()].iter().enumerate() {
        let Group { threads, points, .. } = groups[usize::from(number)];
        let before: u32 = groups[..number.into()].iter().map(|group| u32::from(group.threads)).product();
        let along = if step + 1 < groups.len() || mapping.tile.band.is_some() {
            format!("take(tile, arguments.groups[{number}].tiles)")
        } else {
            "tile".into()
        };
        let span = u32::from(threads) * u32::from(points);
        // A place before the first wraps, and so is not before the end.
        let lead = if number == 0 && points == 1 { " - Count(arguments.head)" } else { "" };
        let _ = writeln!(
            text,
            "    batch.first.at[{number}] = {along} * {span} + wl::thread() / {before} % {threads}{lead};"
        );
        let _ = writeln!(text, "    batch.step.at[{number}] = {threads};");
        let _ = writeln!(text, "    batch.end.at[{number}] = Count(arguments.groups[{number}].points);");
    }
    if let Some((number, _)) = mapping.tile.band {
        let Group { threads, points, .. } = groups[usize::from(number)];
        let band = format!("Count(arguments.groups[{number}].tiles.extent) * {threads} * {points}");
        let _ = writeln!(text, "    batch.first.at[{number}] += tile * {band};");
    }
    text + "    return true;\n}\n"
}
