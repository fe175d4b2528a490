//! Writes `visit`, which runs one thread's batch of points.

use std::fmt::Write;

use super::Mapping;
use super::parameters::Staged;

/// All loads are issued first, then all bodies run, and then all stores, so that no access waits for another.
///
/// A written element goes through a second pack, so that its load is dead if the body only overwrites it.
///
/// If it `checks_late`, it reads the fault flag itself, along with the elements. A flag that was read earlier makes the
/// compiler hold their loads back until it has arrived.
pub(super) fn visit(staged: &[Staged], mapping: &Mapping, checks_late: bool) -> String {
    let [mut registers, mut loads, mut copies, mut addresses, mut stores] = [const { String::new() }; 5];
    for Staged { name, ty, writes, fit, find, stride } in staged {
        let access = format!("<WHOLE ? {fit} : LOOSE, LANES>({name}_address[item], {stride}");
        let _ = writeln!(
            registers,
            "    {ty}* {name}_address[PACKS];\n    Pack<{ty}, LANES> {name}_old[PACKS], {name}[PACKS];"
        );
        let _ = writeln!(loads, "        {{ {ty}* address; {find} {name}_address[item] = address; }}");
        let _ = writeln!(loads, "        {name}_old[item] = load{access});");
        let _ = writeln!(copies, "        {name}[item] = {name}_old[item];");
        let _ = write!(addresses, ", &{name}[item].at[lane]");
        if *writes {
            let _ = writeln!(stores, "        store{access}, {name}[item]);");
        }
    }
    // Even a loop of one pass costs the compiler time.
    let each_pack = match mapping.items {
        1 => "    { constexpr int item = 0;",
        _ => "    WL_UNROLL for (int item = 0; item < PACKS; ++item) if (FULL || item == 0 || has(batch, item)) {",
    };
    let skip = if checks_late { "wl::load_in_block(&arguments.status.control->faulted) != 0" } else { "skip" };
    let fastest = mapping.order[0];
    format!(
        "WL_FN bool has(const Batch& batch, int item) {{
    const Place place = place_of(batch, item);
    bool inside = true;
    WL_UNROLL for (int group = 0; group < GROUPS; ++group) inside &= place.at[group] < batch.end.at[group];
    return inside;
}}

template <bool WHOLE, int LANES, int PACKS, bool FULL, class Sink>
WL_FN bool visit(const Arguments& arguments, const Batch& batch, bool skip, Sink& sink) {{
    Context cx = {{arguments.status}};
    Point points[PACKS];
{registers}{each_pack}
        const Point point = points[item] = locate(arguments, place_of(batch, item));
{loads}    }}
    if ({skip}) return false;
{each_pack}
{copies}        WL_UNROLL for (int lane = 0; lane < LANES; ++lane) {{
            Point point = points[item];
            point.at[{fastest}] += lane;
            Result result;
            if (!call(arguments, cx, point, result{addresses})) return false;
            if (!sink.take(cx, result, position_of(batch, place_of(batch, item)) + lane)) return false;
        }}
    }}
{each_pack}
{stores}    }}
    return true;
}}
"
    )
}
