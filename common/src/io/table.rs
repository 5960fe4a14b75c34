//! The one look of every table.

use comfy_table::{CellAlignment, Table, TableComponent, presets};

/// Labels on the left, then figures aligned to the right.
pub fn table<Row: IntoIterator<Item = String>>(
    header: &[&str],
    rows: impl IntoIterator<Item = Row>,
) -> String {
    let mut table = Table::new();
    table
        .load_preset(presets::NOTHING)
        .set_style(TableComponent::HeaderLines, '-')
        .set_header(header);
    table.add_rows(
        rows.into_iter()
            .map(|row| row.into_iter().collect::<Vec<_>>()),
    );
    for (index, column) in table.column_iter_mut().enumerate() {
        if index == 0 {
            column.set_padding((0, 0));
        } else {
            column
                .set_padding((2, 0))
                .set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}
