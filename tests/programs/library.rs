// The types of Rust's library, with values that tests/value/rust.bats knows.
#![allow(dead_code, unused_variables)]
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::ffi::{CStr, CString, OsStr, OsString};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, RwLock};

struct Point {
    x: i32,
    y: i32,
}

#[repr(align(32))]
struct Circle {
    radius: u8,
}

trait Shape {
    fn area(&self) -> i32;
}

impl Shape for Point {
    fn area(&self) -> i32 {
        self.x * self.y
    }
}

impl Shape for Circle {
    fn area(&self) -> i32 {
        3 * i32::from(self.radius)
    }
}

struct Wrappers {
    boxed: Box<Point>,
    number: Box<i32>,
    counted: Rc<RefCell<Vec<i32>>>,
    shared: Arc<Mutex<String>>,
    locked: RwLock<i64>,
    cell: Cell<u8>,
    atomic: AtomicUsize,
    name: Arc<str>,
    row: Rc<[i16]>,
    wide: i128,
}

struct Texts<'a> {
    path_buf: PathBuf,
    path: &'a Path,
    os_string: OsString,
    os_str: &'a OsStr,
    c_string: CString,
    c_str: &'a CStr,
    borrowed: Cow<'a, str>,
    owned: Cow<'a, str>,
    numbers: Cow<'a, [u32]>,
}

// A user's type is not the library's, whatever its name.
mod own {
    pub struct Cell<T> {
        pub value: T,
    }
}

fn wrappers(w: &Wrappers, other: &own::Cell<i32>) {}
fn texts(t: &Texts) {}
fn queue(q: &VecDeque<i32>) {}
fn hashed(m: &HashMap<String, i32>, s: &HashSet<u64>) {}
fn sorted(m: &BTreeMap<u16, u64>, s: &BTreeSet<&str>) {}
fn grown(hash: &HashMap<u32, u32>, tree: &BTreeMap<u32, u32>) {}
fn dynamic(shape: &dyn Shape, boxed: &Box<dyn Shape>, shared: &Arc<dyn Shape>) {}

fn main() {
    let all = Wrappers {
        boxed: Box::new(Point { x: 1, y: 2 }),
        number: Box::new(10),
        counted: Rc::new(RefCell::new(vec![3, 4])),
        shared: Arc::new(Mutex::new("guarded".to_string())),
        locked: RwLock::new(-5),
        cell: Cell::new(6),
        atomic: AtomicUsize::new(7),
        name: "name".into(),
        row: vec![8, 9].into(),
        wide: -1 << 70,
    };
    wrappers(&all, &own::Cell { value: 1 });
    texts(&Texts {
        path_buf: "/etc/hosts".into(),
        path: Path::new("/tmp"),
        os_string: "os".into(),
        os_str: OsStr::new("str"),
        c_string: CString::new("c").unwrap(),
        c_str: CStr::from_bytes_with_nul(b"nul\0").unwrap(),
        borrowed: Cow::Borrowed("lent"),
        owned: Cow::Owned("kept".to_string()),
        numbers: Cow::Owned(vec![1, 2]),
    });

    let mut q = VecDeque::with_capacity(7);
    queue(&q);
    q.extend([3, 4]);
    q.push_front(2);
    q.push_front(1);
    queue(&q);

    hashed(&HashMap::new(), &HashSet::new());
    hashed(&[("one".to_string(), 1)].into(), &[5].into());
    sorted(&BTreeMap::new(), &BTreeSet::new());
    sorted(&[(2, 20), (1, 10)].into(), &["b", "a"].into());

    let (mut hash, mut tree) = (HashMap::new(), BTreeMap::new());
    for i in 0..300 {
        let key = i * 7 % 300;
        hash.insert(key, key + 1);
        tree.insert(key, key + 1);
    }
    grown(&hash, &tree);
    hash.retain(|key, _| key % 50 == 0);
    tree.retain(|key, _| key % 50 == 0);
    grown(&hash, &tree);

    let boxed: Box<dyn Shape> = Box::new(Circle { radius: 2 });
    let shared: Arc<dyn Shape> = Arc::new(Circle { radius: 9 });
    dynamic(&Point { x: 3, y: 4 }, &boxed, &shared);
}
