//! Decaying usage, and the fair-share factor that it gives each user.

use cloud_types::{Span, Time};

use super::tree::Tree;
use crate::{FairShare, Multifactor};

#[derive(Debug)]
pub(crate) struct Usage {
    algorithm: FairShare,
    half_life: Span,
    /// When usage last decayed.
    pub(crate) updated: Option<Time>,
    /// The billing-seconds of each association, with all below it.
    used: Vec<f64>,
    factors: Vec<f64>,
    /// The associations that compete under each account. An account whose shares are `parent` is
    /// not among them: its children are.
    rivals: Vec<Vec<usize>>,
}

impl Usage {
    pub(crate) fn new(settings: &Multifactor) -> Self {
        Self {
            algorithm: settings.algorithm,
            half_life: settings.half_life,
            updated: None,
            used: Vec::new(),
            factors: Vec::new(),
            rivals: Vec::new(),
        }
    }

    /// Takes in the associations that the tree has gained.
    pub(crate) fn follow(&mut self, tree: &Tree) {
        let (known, count) = (self.used.len(), tree.associations.len());
        if known == count {
            return;
        }
        self.used.resize(count, 0.0);
        self.factors.resize(count, 0.0);
        self.rivals.resize(count, Vec::new());
        for (at, association) in tree.associations.iter().enumerate().skip(known.max(1)) {
            if association.user.is_some() {
                self.charge(tree, at, association.usage);
            } else if association.shares.is_none() {
                continue;
            }
            let has_shares = |&above: &usize| tree.associations[above].shares.is_some();
            let parent = tree.lineage(at).skip(1).find(has_shares);
            self.rivals[parent.unwrap_or(0)].push(at);
        }
        self.rank(tree);
    }

    #[inline]
    pub(crate) fn factor(&self, association: usize) -> f64 {
        self.factors.get(association).copied().unwrap_or(0.0)
    }

    fn decay_over(&self, span: Span) -> f64 {
        match self.half_life > Span::ZERO {
            true => libm::exp2(-(span / self.half_life)),
            false => 1.0,
        }
    }

    /// The seconds that count for a job that has run from `start` until `now`, since the last update.
    pub(crate) fn seconds(&self, start: Time, now: Time) -> f64 {
        let span = (now - self.updated.map_or(start, |last| last.max(start))).max(Span::ZERO);
        span.as_secs_f64() * self.decay_over(span)
    }

    pub(crate) fn charge(&mut self, tree: &Tree, association: usize, amount: f64) {
        (tree.lineage(association)).for_each(|at| self.used[at] += amount);
    }

    /// Decays all usage, charges the running jobs, each an association, a start and a rate, and
    /// works out the factors again.
    pub(crate) fn update(
        &mut self,
        tree: &Tree,
        running: impl Iterator<Item = (usize, Time, f64)>,
        now: Time,
    ) {
        let last = self.updated.unwrap_or(now);
        let decay = self.decay_over(now - last);
        self.used.iter_mut().for_each(|used| *used *= decay);
        let whole_period = self.seconds(last, now);
        for (association, start, rate) in running {
            let seconds = match self.updated {
                Some(last) if start <= last => whole_period,
                _ => self.seconds(start, now),
            };
            self.charge(tree, association, rate * seconds);
        }
        self.updated = Some(now);
        self.rank(tree);
    }

    fn rank(&mut self, tree: &Tree) {
        match self.algorithm {
            FairShare::FairTree => {
                let users = (tree.associations.iter().filter(|it| it.user.is_some())).count();
                let mut ranks = Ranks {
                    users,
                    last: users,
                    next: users,
                };
                self.fair_tree(tree, 0, false, &mut ranks);
            }
            FairShare::Classic { dampening } => {
                self.classic(tree, 0, (1.0, 1.0), dampening.max(1).into());
            }
        }
    }

    /// Ranks the users under an account, depth first and the best served last. A tie between the
    /// account and the sibling before it passes to its first child.
    fn fair_tree(&mut self, tree: &Tree, account: usize, mut tied: bool, ranks: &mut Ranks) {
        let level = |at: usize| match tree.associations[at].shares {
            None => f64::INFINITY,
            Some(0) => 0.0,
            Some(shares) => f64::from(shares) / self.used[at],
        };
        let is_account = |at: usize| tree.associations[at].user.is_none();
        let mut rivals: Vec<_> = (self.rivals[account].iter().map(|&at| (level(at), at))).collect();
        rivals.sort_by(|a, b| (b.0.total_cmp(&a.0)).then(is_account(a.1).cmp(&is_account(b.1))));
        for (place, &(level, at)) in rivals.iter().enumerate() {
            if place > 0 {
                tied = level == rivals[place - 1].0;
            }
            if is_account(at) {
                self.fair_tree(tree, at, tied, ranks);
                continue;
            }
            if !tied {
                ranks.last = ranks.next;
            }
            self.factors[at] = ranks.last as f64 / ranks.users as f64;
            ranks.next -= 1;
        }
    }

    /// 2^(−usage ÷ shares), where usage is drawn towards the account's by the share held of it.
    fn classic(&mut self, tree: &Tree, account: usize, above: (f64, f64), dampening: f64) {
        let rivals = self.rivals[account].clone();
        let shares = |&at: &usize| tree.associations[at].shares.map(f64::from);
        let level: f64 = rivals.iter().filter_map(shares).sum();
        for at in rivals {
            let used = self.used[at] / self.used[0].max(f64::MIN_POSITIVE);
            let (share, used) = match shares(&at).map(|own| own / level.max(1.0)) {
                None if account == 0 => (above.0, used),
                None => above,
                Some(part) if account == 0 => (part, used),
                Some(part) => (above.0 * part, used + (above.1 - used) * part),
            };
            self.factors[at] = match share > 0.0 {
                true => libm::exp2(-used / share / dampening),
                false => 0.0,
            };
            self.classic(tree, at, (share, used), dampening);
        }
    }
}

struct Ranks {
    users: usize,
    /// The rank last given, and that of the next user who is not tied.
    last: usize,
    next: usize,
}
