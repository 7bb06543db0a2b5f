//! The names of the months, from the GNU C library's locales.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;

/// A language may add so many letters to a name, as Finnish does in `maaliskuuta`.
const LONGEST_ENDING: usize = 3;
const LONGEST_NAME_BYTES: usize = 48;

macro_rules! names {
    ($($locale:ident)*) => {
        [$({
            use pure_rust_locales::$locale::LC_TIME::{ABMON, ALT_MON, MON};
            [MON, ALT_MON.unwrap_or_default(), ABMON]
        }),*]
    };
}

/// Where two languages disagree on a word, the earlier one counts.
static MONTHS: LazyLock<BTreeMap<String, u32>> = LazyLock::new(|| {
    let lists = names!(
        en_US de_DE de_AT fr_FR es_ES it_IT pt_PT nl_NL sv_SE da_DK nb_NO fi_FI pl_PL cs_CZ sk_SK sl_SI hu_HU ro_RO
        ca_ES et_EE lv_LV lt_LT el_GR tr_TR ru_RU uk_UA bg_BG id_ID ms_MY hi_IN bn_BD th_TH ar_EG ar_SY he_IL
    );
    let mut months = BTreeMap::new();
    for (month, name) in lists.into_iter().flatten().flat_map(|list| (1..).zip(list)) {
        // Catalan has "de març" and "d'abril".
        let word = name.trim().trim_end_matches('.').rsplit([' ', '\'', '’']).next().unwrap_or_default();
        let is_one_name = !name.trim().contains(' ') || name.starts_with("de ");
        if is_one_name && word.chars().count() >= 3 {
            months.entry(folded(word)).or_insert(month);
        }
    }
    months.insert("maerz".into(), 3);
    months
});

/// In lower case and without accents, which people leave out.
fn folded(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    word.nfd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).flat_map(char::to_lowercase).collect()
}

/// The month that a word names: as it is, cut short as in `Sept`, or with an ending.
pub(super) fn month_named(word: &str) -> Option<u32> {
    if !(3..=LONGEST_NAME_BYTES).contains(&word.len()) {
        return None;
    }
    let word = folded(word);
    if let Some(month) = MONTHS.get(&word) {
        return Some(*month);
    }
    let letters = word.chars().count();
    let later = MONTHS.range::<str, _>((Bound::Included(word.as_str()), Bound::Unbounded));
    let mut longer = later.take_while(|(name, _)| name.starts_with(&word)).map(|(_, month)| *month);
    if letters >= 4
        && let Some(month) = longer.next()
    {
        return longer.all(|other| other == month).then_some(month);
    }
    let stems = word.char_indices().rev().take(LONGEST_ENDING.min(letters.saturating_sub(6)));
    stems.filter_map(|(end, _)| MONTHS.get(&word[..end])).copied().next()
}
