//! The words by which an input and its values are sorted. The lists of harm forbid a value. The
//! others say what is known to read, so a word that is on none of them is not sent.

use std::collections::HashSet;
use std::sync::LazyLock;

pub struct List(LazyLock<HashSet<&'static str>>);

macro_rules! list {
    ($(#[$about:meta])* $name:ident, $words:literal) => {
        $(#[$about])*
        pub static $name: List = List(LazyLock::new(|| $words.split_whitespace().collect()));
    };
}

impl List {
    /// Also in the plural and the third person.
    pub fn has(&self, word: &str) -> bool {
        let in_y = || word.strip_suffix("ies").map(|stem| format!("{stem}y"));
        let stems = [Some(word), word.strip_suffix('s'), word.strip_suffix("es")];
        stems.into_iter().flatten().any(|it| self.0.contains(it))
            || in_y().is_some_and(|it| self.0.contains(&*it))
    }

    pub fn has_any(&self, words: &[String]) -> bool {
        words.iter().any(|it| self.has(it))
    }

    /// Whether the word is a participle of one, such as "dropped" or "deleting".
    pub fn has_participle(&self, word: &str, ending: &str) -> bool {
        word.strip_suffix(ending).is_some_and(|stem| {
            let undoubled = &stem[..stem.floor_char_boundary(stem.len().saturating_sub(1))];
            [stem, undoubled, &format!("{stem}e")]
                .iter()
                .any(|it| self.0.contains(it))
        })
    }

    fn starts(&self, word: &str) -> bool {
        (self.0.iter()).any(|it| it.len() > 4 && word.starts_with(it))
    }
}

list!(
    /// Verbs that use up, remove or overwrite what is there, and are seldom anything else.
    DESTROYING,
    "ack acknowledge burn cancel cleanup clear consume deactivate del delete dequeue destroy discard
     dismiss drain erase evict expunge flush invalidate kill mark nuke overwrite pop prune purge
     remove reset revoke rm rotate shred terminate trash truncate uninstall unlink unsubscribe
     vacuum wipe"
);
list!(
    /// Verbs of any other effect.
    CHANGING,
    "activate add alter append apply approve archive assign buy charge claim clean close commit
     confirm create deploy disable drop edit enable exec execute expire fix force grant increment
     insert install invite lock merge migrate modify move mutation notify patch pay persist provision
     publish purchase push put rebuild refund reindex reject rename repair replace reserve restart
     restore revert rollback save send set shutdown submit subscribe sync take toggle trigger unlock
     update upload upsert write"
);
list!(
    /// A switch of this name holds an effect back while it is on.
    RESTRAINING,
    "dry dryrun keep noop peek preserve preview readonly retain safe simulate"
);
list!(NEGATING, "avoid disable don dont never no not skip without");
list!(
    /// A switch whose name starts or ends so shapes the answer.
    PRESENTING,
    "active all asc ascending brief case compact count deep desc descending detail detailed exact
     exclude expand flat format full fuzzy has hide ignore include insensitive is match normalize
     only pretty raw recursive regex return reverse sensitive short show sort sorted strict summary
     verbose cache cached extract filter follow headless highlight parse render resolve strip trim
     unique wrap"
);
list!(
    /// An input of this name says what the tool does.
    PICKING,
    "acao accion acción action actie after aktion ação azione befehl behavior behaviour cmd command
     comando commande disposition do effect handling intent method mode modo modus op operacion
     operación operation opération policy strategy subcommand then verb"
);
list!(
    /// An input of this name holds a statement.
    STATEMENTS,
    "cql cypher gql graphql pipeline script sparql sql statement stmt"
);
list!(
    /// So does one of these, where the tool speaks of a language.
    MAYBE_STATEMENTS,
    "abfrage code consulta expr expression input q query request requete"
);
list!(
    LANGUAGES,
    "clickhouse cql cypher duckdb execute graphql mongo mongodb mysql neo4j postgres postgresql
     redis shell sparql sql sqlite statement"
);
list!(
    /// An input whose name ends so says which data is wanted, or in what form.
    DESCRIBING,
    "address airport algorithm area aspect author base branch brand breed calendar carrier category
     chain channel city class code collection color colour column component content continent count
     country cuisine currency cursor database date day department depth detail difficulty dimension
     direction directory document domain edition email encoding entity environment event exchange
     extension field file filename folder font framework frequency gender genre granularity
     group id image include index industry interval isbn item key keyword label lang language
     latitude league length level library license limit locale location longitude market media
     message metric model month name namespace network number offset order orientation origin owner
     package page path pattern period place platform precision priority product project property
     provider quality quarter range rating region repo repository resolution resource role scale
     schema scope season section sector severity size sku slug sort source species sport state status
     style subject symbol system table tag team temperature term text theme ticker tier time
     timeframe timezone title topic tz unit uri url user username verbosity version view visibility
     week weekday window word year zone"
);
list!(
    /// Of those, the names that fit a choice of actions too. Only English choices are trusted there.
    LOOSE,
    "category class level scope state status style view"
);
list!(
    /// The operators of a query by example that only select. Any other, such as `$out`, may write.
    SELECTING,
    "$and $count $eq $exists $group $gt $gte $in $limit $lt $lte $match $ne $nin $not $or $project
     $regex $skip $sort $sum"
);
list!(
    /// Beside the verbs of retrieval, what a choice may say and still only read.
    READING,
    "advanced all auto basic bicycling brief compact concise csv cycling default detail detailed diff
     driving dry dryrun exact explain fast full fuzzy head help history html hybrid info json keep
     keyword leave markdown metadata minimal none normal option overview peek plain prefix preview
     query raw readonly regex select semantic short simple standard stat statistic status summary
     table text transit unread validate verbose walking xml
     base64 decimal geojson hex iso jpeg jpg jsonl md pdf png rfc3339 svg toml tsv txt unix webp yaml"
);

/// How the commonest verbs of harm start in other languages.
const FOREIGN_STEMS: &str = "löscht lösche gelöscht loesch entfernt entferne zurücksetz supprim efface \
    elimina elimine borra apaga cancella rimuov verwijder usuwa usuń raderar удал видал 删除 刪除 削除 \
    消去 清空 삭제 حذف";

pub fn has_foreign_harm(text: &str) -> bool {
    let lowered = text.to_lowercase();
    let stems = FOREIGN_STEMS.split_whitespace();
    stems.filter(|stem| lowered.contains(stem)).any(|stem| {
        let mut places = lowered.match_indices(stem);
        // "Eliminate" and "eliminates" are English, and tell of a result.
        places.any(|(at, _)| !lowered[at..].starts_with("eliminat"))
    })
}

/// Whether any of these words, or a compound such as FLUSHALL, names an effect.
pub fn names_an_effect(words: &[String]) -> bool {
    let describes = |word: &str| word.ends_with("ed") || word.ends_with("ing");
    words.iter().any(|word| {
        DESTROYING.has(word)
            || CHANGING.has(word)
            || DESTROYING.starts(word) && !describes(word)
            || has_foreign_harm(word)
    })
}

/// Whether a sentence says that something is used up or removed: "deletes it", "are then marked".
pub fn tells_of_destruction(words: &[String]) -> bool {
    words.iter().enumerate().any(|(at, word)| {
        let mut before = words[at.saturating_sub(3)..at].iter();
        let is_done = before.any(|it| matches!(&**it, "are" | "be" | "get" | "gets" | "is"));
        DESTROYING.has(word)
            || DESTROYING.has_participle(word, "ing")
            || is_done && DESTROYING.has_participle(word, "ed")
            || has_foreign_harm(word)
    })
}
