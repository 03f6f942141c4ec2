//! Vectors of binaries, and queues of bytes.

use super::binaries::Block;
use super::{give, items};
use crate::env::Env;
use crate::layout::{Binary, IoVec};
use libc::iovec;
use loomvm_terms::Term;
use loomvm_terms::bits::Bytes;
use std::collections::VecDeque;
use std::ffi::c_int;
use std::ptr::null_mut;

/// `ERL_NIF_IOQ_NORMAL`.
const NORMAL: c_int = 1;

/// What an inspected vector points at.
struct Backing {
    /// It is used if the library brought no struct of its own.
    vector: IoVec,
    parts: Vec<iovec>,
    _binaries: Vec<Bytes>,
}

#[derive(Default)]
struct Queue {
    /// None is empty, and each lies in the block at its position.
    parts: VecDeque<iovec>,
    blocks: VecDeque<Block>,
    size: usize,
}

impl Queue {
    fn push(&mut self, block: Block, data: *mut u8, size: usize) {
        if size > 0 {
            self.parts.push_back(iovec { iov_base: data.cast(), iov_len: size });
            self.blocks.push_back(block);
            self.size += size;
        }
    }

    fn push_copy(&mut self, bytes: &[u8]) {
        let block = Block::of(bytes);
        let data = block.data();
        self.push(block, data, bytes.len());
    }
}

api! {
    fn enif_inspect_iovec(env: *mut Env, most: usize, list: Term, tail: *mut Term, vector: *mut *mut IoVec) -> bool {
        let (mut binaries, mut rest) = (Vec::new(), list);
        while let Some((head, after)) = rest.as_cons().filter(|_| binaries.len() < most) {
            let Some(bytes) = Bytes::of(head) else { return false };
            binaries.extend((!bytes.is_empty()).then_some(bytes));
            rest = after;
        }
        if rest != Term::NIL && rest.as_cons().is_none() {
            return false;
        }
        let parts = binaries.iter().map(|bytes| iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() });
        let (parts, size) = (parts.collect(), binaries.iter().map(|bytes| bytes.len()).sum());
        let backing = Box::into_raw(Box::new(Backing { vector: std::mem::zeroed(), parts, _binaries: binaries }));
        if (*vector).is_null() {
            *vector = &raw mut (*backing).vector;
        }
        let (iovcnt, iov) = ((*backing).parts.len() as c_int, (*backing).parts.as_mut_ptr());
        let ref_bins = if env.is_null() { backing.cast() } else { null_mut() };
        (*vector).write(IoVec { iovcnt, size, iov, ref_bins, flags: 0, spare: [0; 48] });
        if let Some(env) = env.as_mut() {
            env.rare().kept.push(Box::from_raw(backing));
        }
        give(tail, Some(rest))
    }
    fn enif_free_iovec(vector: *mut IoVec) {
        let backing = std::mem::take(&mut (*vector).ref_bins);
        if !backing.is_null() {
            drop(Box::from_raw(backing.cast::<Backing>()));
        }
    }

    fn enif_ioq_create(options: c_int) -> *mut Queue {
        if options == NORMAL { Box::into_raw(Box::default()) } else { null_mut() }
    }
    fn enif_ioq_destroy(queue: *mut Queue) {
        drop(Box::from_raw(queue));
    }
    fn enif_ioq_size(queue: &mut Queue) -> usize {
        queue.size
    }
    fn enif_ioq_enq_binary(queue: &mut Queue, binary: &mut Binary, skip: usize) -> bool {
        let Some(size) = binary.size.checked_sub(skip) else { return false };
        match Block::take(binary) {
            Some(block) => queue.push(block, binary.data.add(skip), size),
            None => queue.push_copy(items(binary.data.add(skip), size)),
        }
        true
    }
    fn enif_ioq_enqv(queue: &mut Queue, vector: *const IoVec, skip: usize) -> bool {
        if skip > (*vector).size {
            return false;
        }
        let mut to_skip = skip;
        for part in items((*vector).iov, (*vector).iovcnt as usize) {
            let skipped = to_skip.min(part.iov_len);
            queue.push_copy(&items(part.iov_base.cast(), part.iov_len)[skipped..]);
            to_skip -= skipped;
        }
        true
    }
    fn enif_ioq_deq(queue: &mut Queue, count: usize, size: *mut usize) -> bool {
        let Some(left) = queue.size.checked_sub(count) else { return false };
        let mut to_drop = count;
        while let Some(part) = queue.parts.pop_front_if(|part| part.iov_len <= to_drop) {
            queue.blocks.pop_front();
            to_drop -= part.iov_len;
        }
        if let Some(part) = queue.parts.front_mut() {
            *part = iovec { iov_base: part.iov_base.add(to_drop), iov_len: part.iov_len - to_drop };
        }
        queue.size = left;
        give(size, Some(left))
    }
    fn enif_ioq_peek(queue: &mut Queue, count: *mut c_int) -> *mut iovec {
        give(count, Some(queue.parts.len() as c_int));
        if queue.parts.is_empty() { null_mut() } else { queue.parts.make_contiguous().as_mut_ptr() }
    }
    fn enif_ioq_peek_head(env: *mut Env, queue: &mut Queue, size: *mut usize, head: *mut Term) -> bool {
        let Some(part) = queue.parts.front() else { return false };
        give(head, env.as_mut().map(|env| env.binary(items(part.iov_base.cast(), part.iov_len))));
        give(size, Some(part.iov_len))
    }
}
