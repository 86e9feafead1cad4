//===- Passes.td - Every pass, in the order of the pipelines --------------===//
// `(* example FILE @FUNCTION *)` stands for that case of a lit test in test/passes.

include "mlir/Pass/PassBase.td"

class ModulePass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::maskc::mask::MaskDialect", "::mlir::arith::ArithDialect",
                           "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"];
}
class MachinePass<string name> : Pass<name, "::maskc::m4::FuncOp">;
def OutputOption : Option<"output", "output", "std::string", "\"-\"", "The file to write">;
def LatencyOption : Option<"latency", "latency", "unsigned", "10000",
                           "The most cycles for which interrupts may stay masked">;

// Source/

def SetOrder : ModulePass<"mask-set-order"> {
  let summary = "Give every sharing order + 1 shares";
  let description = [{
    A source may leave the number of shares out of its types. This pass fills in order + 1
    everywhere, or 1 in an unmasked function, and refuses a type that is written for another order.
    (* example Source/set-order.mlir @every_sharing_is_reached *)
  }];
  let options = [Option<"order", "order", "unsigned", "1", "The masking order">];
}

def CheckSource : ModulePass<"mask-check-source"> {
  let summary = "Refuse what the back ends cannot compile";
  let description = [{
    Accepts only the operations and types that both back ends know. It also refuses recursion, deep
    nesting, and the forms that proofs trust and only the compiler may use. The order must be set.
    (* example Source/check-source.mlir @division *)
  }];
}

def WrapEntry : ModulePass<"mask-wrap-entry"> {
  let summary = "Add the function that firmware calls: pointers to rows, outputs first";
  let description = [{
    Adds the *entry*, the only public function, which calls the gadget. Its arguments are all
    arrays, outputs first. Unused symbols are dropped, and the others get C names that start with
    the entry's. The source must be checked.
    (* example Source/wrap-entry.mlir @flip *)
  }];
  let options = [
    Option<"function", "function", "std::string", "\"\"",
           "The gadget; by default the only public function">,
    Option<"name", "name", "std::string", "\"\"", "The entry's name; by default the gadget's">,
    Option<"count", "count", "unsigned", "1", "How many values a gadget on scalars handles">,
    Option<"once", "once", "bool", "false",
           "Take the count to be 1, unless the code for each value depends on it">,
    ListOption<"subroutines", "subroutines", "std::string",
               "The functions to mark `no_inline`, with `_` for all but letters and digits">,
  ];
}

def CheckRanges : ModulePass<"mask-check-ranges"> {
  let summary = "Check that indices are in range, that outputs are written, and that no public value overflows";
  let description = [{
    Works out the range of each public value, from the entry on. An index or a loop bound that is
    sure to be out of range is an error, and one in doubt is checked at run time. Each entry of a
    table must be written before it is looked up, and each element of an output before the entry
    returns 0. The attributes `mask.negative`, `mask.amount` and `mask.compared` are used up here.
    (* example Source/check-ranges.mlir @index_is_checked_once *)
  }];
  let options = [
    Option<"python", "python", "bool", "false",
           "Refuse a public value whose 32 bits may differ from the integer that Python computes">,
    ListOption<"below", "below", "uint64_t",
               "For each of the gadget's arguments, a bound that it is assumed to be below, or 0">,
  ];
}

def PrintInterface : ModulePass<"mask-print-interface"> {
  let summary = "Write the entry's name, arguments, claim and stack bound as JSON";
  let description = [{
    Writes `mask.interface`, from which the driver makes the header and the manifest. The stack
    bound is there once `m4-lay-out-frame` has run.
    (* example Source/print-interface.mlir @gadget *)
  }];
  let options = [OutputOption];
}

// NTT/

def ExpandTransforms : ModulePass<"mask-expand-transforms"> {
  let summary = "Write each transform as sharewise loops, with its twiddle masks and its shuffling";
  let description = [{
    A number-theoretic transform is linear, so it runs on each share alone: it becomes one
    `mask.sharewise` that is fused with no other. Each share draws its own twiddle masks and its own
    order. Runs after `mask-inline`.
    (* example NTT/expand.mlir @forms_follow_the_masks *)
  }];
}

// Bitslice/

def ExplainOption : Option<"explain", "explain", "bool", "false", "Say in remarks what is done, and why">;

class PlainPass<string name> : ModulePass<name> {
  let options = [ExplainOption];
}

def ChooseSharings : PlainPass<"mask-choose-sharings"> {
  let summary = "Make each open secret Boolean or arithmetic, and convert where that changes";
  let description = [{
    Replaces each `!mask.uint` by a Boolean or an arithmetic sharing, so that adders and conversions
    together cost the least. A value is converted at most once, straight after it is computed. Runs
    after `mask-inline`.
    (* example Bitslice/choose-sharings.mlir @one_conversion_serves_every_use *)
  }];
}

def SliceRounds : PlainPass<"mask-slice-rounds"> {
  let summary = "Run the parallel S-boxes of a cipher at once, and keep its state in bit planes";
  let description = [{
    Unrolls the short loops of a round, and makes values of the small arrays that it indexes by
    constants. Independent `mask.substitute`s with one table then become one circuit on planes, with
    a lane for each. The moves and linear maps between them are followed bit by bit, and written
    again on the planes. The loop over the rounds stays, and carries the planes. Runs after
    `mask-choose-sharings`.
    (* example Bitslice/slice-rounds.mlir @two_lookups_share_a_gate *)
  }];
}

def ExpandConversions : ModulePass<"mask-expand-conversions"> {
  let summary = "Write each conversion with adders on Boolean sharings";
  let description = [{
    Replaces each `mask.convert` by masked additions of its single shares. The result is PINI, and
    can be bitsliced. Runs after `mask-choose-sharings`.
    (* example Bitslice/expand-conversions.mlir @halves_are_added_among_their_own_shares *)
  }];
}

def NarrowGates : ModulePass<"mask-narrow-gates"> {
  let summary = "Run each PINI gate among only those shares that can be other than zero";
  let description = [{
    Inside a conversion, many shares are known to be zero. Where both operands of a PINI gate or an
    adder are zero in some share, `among` lists the others, so that a smaller gadget will do. Runs
    after `mask-choose-sharings`.
    (* example Bitslice/expand-adders.mlir @zero_shares_are_left_out *)
  }];
}

def Bitslice : PlainPass<"mask-bitslice"> {
  let summary = "Run 32 iterations of a loop at once, with one bit of each in every word";
  let description = [{
    Transposes the values of 32 independent iterations into *bit planes*: word i holds bit i of
    each. One masked AND then serves all 32. A loop with `mask.sliced = true` is sliced if it can
    be, and one with `mask.plain` if that is faster too. From order 2 on, the bits of an adder
    become an inner loop where that saves much code, for an estimated 3% of the cycles at most.
    Runs after `mask-expand-conversions`.
    (* example Bitslice/bitslice.mlir @an_adder_has_one_gate_for_each_carry *)
  }];
}

def ExpandSubstitutions : ModulePass<"mask-expand-substitutions"> {
  let summary = "Write the S-boxes that were not sliced as gates on whole words";
  let description = [{
    Replaces each remaining `mask.substitute` by its own circuit, with independent ANDs side by side
    in one word. If that costs less, it evaluates the table's algebraic normal form instead. Runs
    after `mask-choose-sharings`.
    (* example Bitslice/expand-substitutions.mlir @independent_ands_share_a_word *)
  }];
}

def ExpandAdders : ModulePass<"mask-expand-adders"> {
  let summary = "Write the sums and comparisons that were not sliced as parallel-prefix circuits";
  let description = [{
    Replaces each remaining `mask.secadd` and `mask.secless` by PINI gates on whole words, in a
    circuit whose depth is the logarithm of the width. One gate holds all the products of a level.
    The network is Kogge-Stone up to 16 bits, and above that Han-Carlson or Sklansky, whichever is
    cheaper for the number of shares.
    A sum that is only added to stays in carry-save form, so each further addend takes one gate.
    Runs after `mask-choose-sharings`.
    (* example Bitslice/expand-adders.mlir @one_gate_for_each_doubling *)
  }];
}

def OrderGates : ModulePass<"mask-order-gates"> {
  let summary = "Order gates and linear work, to save spills and changes of share";
  let description = [{
    Searches the orders of each run of gates and linear operations that does not fit the registers.
    An order costs the spills and reloads that an optimal allocator would need, and the clears of
    each stretch of sharewise work. The search is seeded, and longer inside loops. Runs after
    `mask-expand-adders`, and only if every leaf composes.
    (* example Bitslice/order-gates.mlir @operands_are_made_where_they_are_used *)
  }];
}

def ChooseGates : PlainPass<"mask-choose-gates"> {
  let summary = "Make an AND of plain code an ISW gate, where that is allowed and faster";
  let description = [{
    An ISW gate needs operands that are shared independently. Unless the entry claims only NI or
    SNI, at most one of them may depend on its inputs. Up to order 3 the PINI gate draws fewer
    random words, and stays. `mask-prove` checks the result with an analysis of its own. Runs after
    `mask-order-gates`.
    (* example Bitslice/choose-gates.mlir @one_operand_is_fresh *)
  }];
}

def RefreshOutputs : PlainPass<"mask-refresh-outputs"> {
  let summary = "Refresh the outputs that keep a plain gadget from being SNI, if it claims that";
  let description = [{
    A gadget is SNI only if every path from an input to an output passes an SNI gadget. In a plain
    gadget that claims SNI, this pass refreshes each output that has another path. If ISW in place
    of its last AND gates closes those paths for fewer random words, it does that instead. Runs after
    `mask-choose-sharings`.
    (* example Bitslice/insert-refresh.mlir @sni *)
  }];
}

def RefreshOperands : PlainPass<"mask-refresh-operands"> {
  let summary = "Refresh the operands of SNI gadgets in plain code, where they may be dependent";
  let description = [{
    An SNI multiplication needs operands that are shared independently. In plain code, this pass
    refreshes one of two operands that may depend on the same shares. `mask-prove` checks the result
    with an analysis of its own. Runs after `mask-expand-gadgets`.
    (* example Bitslice/insert-refresh.mlir @cube *)
  }];
}

// Sharing/

def ExpandSlices : ModulePass<"mask-expand-slices"> {
  let summary = "Replace each slice by its whole array and an offset";
  let description = [{
    Adds a slice's start to each index into it, so that later passes and the proofs see which
    elements are meant. A function that is given a slice is copied for the type of the whole array,
    and takes the start as a further argument. A word that may not be aligned is moved element by
    element, and a transform works on a copy. Runs after `mask-check-ranges`.
    (* example Source/expand-slices.mlir @callee_takes_the_start *)
  }];
}

def JoinBranches : ModulePass<"mask-join-branches"> {
  let summary = "Make one `scf.if` of two neighbours whose conditions are opposite";
  let description = [{
    `when` and `otherwise` are traced as two branches. As one, they cost one test, and the proofs see
    that exactly one side runs.
    (* example Sharing/join-branches.mlir @otherwise_becomes_else *)
  }];
}

def Inline : ModulePass<"mask-inline"> {
  let summary = "Inline the functions that take or return values in registers, or are called once";
  let description = [{
    Afterwards each call passes only arrays and public values, and returns nothing. Code that
    handles shares one by one is first wrapped in a `mask.leaf`, the unit of a proof. A function's
    `mask.plain` and `mask.sliced` move to its loops and gadgets. A function with `no_inline` stays
    even if it is called once. The source must be checked.
    (* example Sharing/inline.mlir @leaf_keeps_the_claim_of_its_own_function *)
  }];
}

def ForwardCopies : ModulePass<"mask-forward-copies"> {
  let summary = "Use an array itself instead of a local copy of it";
  let description = [{
    Removes a loop that copies a whole array to a new local one. The original must be local and have
    no later use, or else neither array may be written while the copy is in use. Runs after
    `mask-inline`, and before refreshes are placed.
    (* example Sharing/forward-copies.mlir @copy_that_is_only_read *)
  }];
}

def PairDraws : ModulePass<"mask-pair-draws"> {
  let summary = "Run two iterations in step, so that their random residues share words";
  let description = [{
    Two residues that are drawn in one domain take fewer random words than two that are drawn apart.
    This pass takes each short loop with an even number of independent iterations, whose only gadgets
    are SNI refreshes or `mask.fresh` mod a q up to 46,340. It halves that loop, and expands the two
    copies of each gadget to one leaf, in which their domains are merged. Runs after `mask-bitslice`.
    (* example Sharing/pair-draws.mlir @two_refreshes_draw_in_one_domain *)
  }];
}

def FormSharewise : ModulePass<"mask-form-sharewise"> {
  let summary = "Turn linear operations, parities, loads and stores into mask.sharewise";
  let description = [{
    Writes each linear operation as the same work on every share. The only operations left on
    sharings are gadgets, `mask.sharewise`, `mask.pack` and `mask.unpack`. The source must be
    checked.
    (* example Sharing/form-sharewise.mlir @public_factor_enters_every_share *)
  }];
}

def FuseSharewise : ModulePass<"mask-fuse-sharewise"> {
  let summary = "Merge neighbouring sharewise work, and move loops of it inside";
  let description = [{
    Going from one share to the next costs clears. So each run of sharewise work, with the loops and
    conditionals that hold nothing else, becomes one `mask.sharewise`. Nothing is fused unless every
    leaf claims SNI or PINI. Runs after `mask-inline` and `mask-form-sharewise`.
    (* example Sharing/fuse-sharewise.mlir @neighbours_fuse_across_public_work *)
  }];
}

def MarkComposing : ModulePass<"mask-mark-composing"> {
  let summary = "Let the shares of one index meet, if every leaf composes";
  let description = [{
    If every leaf claims SNI or PINI, a probe may see one share of everything outside the leaves.
    The pass then sets `mask.composes` on the outermost leaves and sharewise regions, so that their
    shares of one index need no clear between them. Runs before `mask-split-leaves`, whose claims
    are only guesses.
    (* example Sharing/mark-composing.mlir @among_gates *)
  }];
}

def MarkOverwrites : ModulePass<"mask-mark-overwrites"> {
  let summary = "Find the stores that overwrite a share of their own index, and so need no clear";
  let description = [{
    A store of a share is normally preceded by a store of zero. This pass sets `mask.same_share` on
    the stores that overwrite zero or a share of their own index. A probe on that transition needs
    one index of each input, as one on a fused region does, so every leaf must claim SNI or PINI.
    Gadgets must be leaves by now, and sharewise regions not yet expanded.
    (* example Sharing/mark-overwrites.mlir @an_output_may_hold_anything *)
  }];
}

def SplitLeaves : ModulePass<"mask-split-leaves"> {
  let summary = "Take long loops and run-time control flow out of hand-written leaves";
  let description = [{
    Replaces such a leaf by smaller ones, one for each stretch of work on single shares. Loops,
    branches, checks, and loads and stores of whole sharings stay between them, so no proof has to
    unroll a loop. Words that go round a loop are packed into sharings first. The new claims are
    guesses, so this runs after the passes that trust a claim.
    (* example Sharing/split-leaves.mlir @each_iteration_is_a_leaf *)
  }];
}

def ExpandGadgets : ModulePass<"mask-expand-gadgets"> {
  let summary = "Expand the built-in gadgets and sharewise regions to single shares";
  let description = [{
    Each built-in gadget becomes a `mask.leaf` of operations on words, and each share's run of a
    `mask.sharewise` becomes a `mask.domain`. Runs after `mask-set-order` and `mask-form-sharewise`.
    (* example Sharing/expand-gadgets.mlir @linear_refresh_draws_for_all_shares_but_one *)
  }];
  let options = [Option<"keepSharewise", "keep-sharewise", "bool", "false",
                        "Leave mask.sharewise as it is, for the proof passes">];
}

def SplitSharings : ModulePass<"mask-split-sharings"> {
  let summary = "Replace each remaining sharing by its shares";
  let description = [{
    Afterwards no value is a sharing, though arrays of sharings remain. Each leaf records which
    `shares` its results are. Runs after `mask-expand-gadgets`.
    (* example Sharing/split-sharings.mlir @loop_carries_each_share *)
  }];
}

// Lowering/

def ExpandModular : ModulePass<"mask-expand-modular"> {
  let summary = "Compute mod q without a division or a branch, and reduce only where that is needed";
  let description = [{
    Replaces each word operation that has a modulus by 32-bit arithmetic. Each becomes a domain,
    since the values inside a reduction reveal no more than its operands do together. Two random
    values mod a q up to 46,340 that one domain draws become the digits of one mod q^2. Needs
    share-level code.
    (* example Lowering/expand-modular.mlir @difference *)
  }];
}

def SplitWords : ModulePass<"mask-split-words"> {
  let summary = "Replace each word of more than 32 bits by two halves";
  let description = [{
    Afterwards no word has more than 32 bits. A table of wide entries becomes two tables, and other
    arrays keep their layout. Each wide sum or difference becomes a domain. Needs share-level code
    whose calls pass no words.
    (* example Lowering/split-words.mlir @a_wide_table_is_two *)
  }];
}

def CutInputs : ModulePass<"mask-cut-inputs"> {
  let summary = "Drop the bits above a share wherever it is loaded from the caller's memory";
  let description = [{
    A caller may leave anything in the bits above a Boolean share or a share mod 2^k. They may be
    shares of something that no random word here would mask, so they must not outlive the first
    operation on the loaded word. Runs after `mask-split-words`.
    (* example Lowering/cut-inputs.mlir @only_a_high_half_is_cut *)
  }];
}

def LayOutTables : ModulePass<"mask-lay-out-tables"> {
  let summary = "Choose how wide the entries of tables are in memory, and zero new tables";
  let description = [{
    Zeroes each `mask.table` where it is made. With `spread`, every table that is looked up gets
    entries of 32 bits; without it they stay as narrow as the elements of any array. Runs after
    `mask-split-words`.
    (* example Lowering/lay-out-tables.mlir @local *)
  }];
  let options = [Option<"spread", "spread", "bool", "false", "Give each entry a word of its own">];
}

def PlanRandomness : ModulePass<"mask-plan-randomness"> {
  let summary = "Take random words from a bounded buffer, filled between leaves";
  let description = [{
    Replaces each `mask.random` by a load from a buffer, which one `mask.fill` fills for many draws.
    Each word that is asked for is read exactly once. Runs after `mask-expand-gadgets`.
    With `reads`, a batch of draws stays as it is, for `m4-select`. A fill of no words follows it,
    which tests the generator, and a fill of one word starts that. A batch still gets a buffer if a
    value may be declassified before its end, or if a read could fail between two stores to a kept
    array.
    (* example Lowering/plan-randomness.mlir @each_draw_gets_a_word_of_its_own *)
  }];
  let options = [
    Option<"capacity", "capacity", "unsigned", "128",
           "The most words in the buffer, unless one leaf needs more">,
    Option<"wipe", "wipe", "bool", "false", "Zero the buffer before each fill">,
    Option<"reads", "reads", "bool", "false", "Leave the draws that can read the generator themselves">,
  ];
}

def SeedGenerator : ModulePass<"mask-seed-generator"> {
  let summary = "Take random words from ChaCha8, which is seeded once in each call";
  let description = [{
    Puts a generator's state in the frame of the entry's body, seeds it with 16 words of the random
    source, and passes it to each function that draws. Every other `mask.fill` then takes its words
    from that generator, and its buffer grows to whole blocks. Runs after `mask-plan-randomness`.
    (* example Lowering/seed-generator.mlir @seeds_once_and_passes_the_state_on *)
  }];
  let options = [
    Option<"wipe", "wipe", "bool", "false", "Zero the seed's words before they are filled">,
  ];
}

def Unroll : ModulePass<"mask-unroll"> {
  let summary = "Unroll the short inner loops whose trip count is known";
  let description = [{
    Repeats the body of a short inner loop, a number of times that divides its trip count. The same
    operations run in the same order. Needs share-level code.
    (* example Lowering/unroll.mlir @short_loop *)
  }];
  let options = [
    Option<"longest", "longest", "unsigned", "48", "The most operations in an unrolled iteration">,
  ];
}

def UnrollSums : ModulePass<"mask-unroll-sums"> {
  let summary = "Unroll the loops that add up products of shares";
  let description = [{
    An iteration of a sharewise loop that only adds products to sums then takes up to 16
    products. They share one reduction mod q, and `mask-pair-halfwords` finds their neighbours. Runs
    before `mask-expand-modular`.
    (* example Lowering/unroll-sums.mlir @dot_product *)
  }];
}

def PairHalfwords : ModulePass<"mask-pair-halfwords"> {
  let summary = "Load two halfwords at once, and add two of their products with one instruction";
  let description = [{
    In sharewise code, two loads of the halves of one word become one load, if only products read
    them. A sum of such products then takes `smlad` and its relatives. A sum that could overflow takes
    `smlald`, so that no share sets the flag Q. Leaves stay as they are. Runs after
    `mask-expand-modular`.
    (* example Lowering/pair-halfwords.mlir @two_products_in_one *)
  }];
}

def StripLoops : ModulePass<"mask-strip-loops"> {
  let summary = "Run long loops on secrets in strips, between which interrupts can be taken";
  let description = [{
    A loop with short iterations that may outlast the latency becomes two nested loops, of which the
    inner one does not. `m4-mask-interrupts` then needs a window for each strip, and not for each
    iteration. The same operations run in the same order. Needs share-level code.
    (* example Lowering/strip-loops.mlir @long_loop *)
  }];
  let options = [LatencyOption];
}

def GuardMemory : ModulePass<"mask-guard-memory"> {
  let summary = "Zero new arrays, and make the entry wipe its outputs when randomness fails";
  let description = [{
    Local arrays, and outputs that are read, start as zero, so that no stale share is used. The
    entry gets a status as its result. Unless that is 0, it zeroes all that it may have written,
    except arguments with `mask.kept`. Runs after `mask-expand-gadgets`.
    (* example Lowering/guard-memory.mlir @what_could_be_read_stale_starts_as_zero *)
  }];
}

def PruneStores : ModulePass<"mask-prune-stores"> {
  let summary = "Remove wipes and stores that nothing can observe";
  let description = [{
    Removes a wipe if every byte is sure to be written again before it is read, also in loops and
    callees. Removes a store that the next one overwrites, unless it stores a constant, and a store
    of what was just loaded from there. In an array of several shares, zeros keep stale shares apart,
    so it loses only a wipe that another one repeats. Above order 0, only whole words can replace a
    wipe. Runs after `mask-guard-memory`.
    (* example Lowering/prune-stores.mlir @filled_by_a_loop *)
  }];
}

def LowerLengths : ModulePass<"mask-lower-lengths"> {
  let summary = "Compute the layout of arrays whose length is known only at run time";
  let description = [{
    Gives each row of such an array its start, and turns each wipe of one into loops. The entry first
    checks that no length is too large, and that these arrays overlap no others; else it returns -5.
    Runs after `mask-guard-memory`.
    (* example Lowering/lower-lengths.mlir @rows_are_padded_to_words *)
  }];
}

def Simplify : ModulePass<"mask-simplify"> {
  let summary = "Fold constants, merge equal operations and hoist public ones";
  let description = [{
    A cleanup that never computes a word that was not computed before. Upstream's canonicalisation
    is not used, since regrouping a sum can unmask a secret. Needs share-level code.
    (* example Lowering/simplify.mlir @equal_words_merge_but_never_cancel *)
  }];
}

// Verify/

def CheckSeparation : ModulePass<"mask-check-separation"> {
  let summary = "Refuse code that combines shares of one secret";
  let description = [{
    Runs each block of code that handles shares one by one, on sampled public inputs. It refuses a
    value that reveals two shares of one secret, a random word that cancels out of a share, and an
    SNI gadget whose operands may be dependent. Every build runs it, so it looks at one value at a
    time, within a small budget. Passing it proves nothing; `mask-prove` does. Runs after the
    pipeline `mask-prepare-proof`.
    (* example Verify/check-separation.mlir @mask_comes_last *)
  }];
}

def Prove : ModulePass<"mask-prove"> {
  let summary = "Decide whether the entry is probing secure, NI, SNI or PINI, and say so in JSON";
  let description = [{
    Proves each leaf, and composes the results. Where the rules of composition do not apply, it
    proves the entry as one circuit, which also gives a witness for a leak. The IR is unchanged.
    Runs after the pipeline `mask-prepare-proof`, so that regions are fused as they will be
    compiled.
    (* example Verify/prove.mlir @dependent *)
  }];
  let options = [
    Option<"property", "property", "std::string", "\"probing\"", "probing, ni, sni or pini">,
    Option<"seconds", "seconds", "double", "60", "The time limit">,
    Option<"mebibytes", "mebibytes", "uint64_t", "2048", "The memory limit">,
    Option<"cache", "cache", "std::string", "\"\"", "A folder that keeps proofs by their content">,
    Option<"whole", "whole", "bool", "false", "Prove the entry as one circuit, without composing its leaves">,
    OutputOption,
  ];
}

def ExportIronMask : ModulePass<"mask-export-ironmask"> {
  let summary = "Write the entry in the input format of the verifier IronMask";
  let description = [{
    Writes one line for each word. IronMask knows sums and products in one field, so a Boolean
    gadget must treat all bits alike, and is written for one of them. Domains are not exported. Runs
    after the pipeline `mask-prepare-proof`.
    (* example Verify/export-ironmask.mlir @refresh *)
  }];
  let options = [OutputOption];
}

def Save : ModulePass<"mask-save"> {
  let summary = "Write the module with its locations, in a form that can stand inside another";
  let description = [{
    The driver compiles each entry of a library alone, saves it at the last stage before printing,
    and hands all of them to `mask-link`.
    (* example Lowering/save.mlir @saved *)
  }];
  let options = [OutputOption];
}

def Link : ModulePass<"mask-link"> {
  let summary = "Join the modules inside a module, and keep one of each set of equal symbols";
  let description = [{
    Makes one program with several entries. Functions and tables that differ only in their names
    and locations become one, so no entry's code changes. Each entry keeps its name, and gets the
    `mask.interface` of its module. Runs on finished `m4` code, or before `mask-to-emitc`.
    (* example Lowering/link.mlir @first *)
  }];
}

// C/

def LowerToEmitC : Pass<"mask-to-emitc", "::mlir::ModuleOp"> {
  let summary = "Lower share-level code to unsigned C, with a value barrier on every word";
  let description = [{
    Every value becomes unsigned, and every word passes a volatile barrier. A C compiler can then
    neither regroup shares, nor drop a refresh, nor turn a mask into a branch. The only branches are
    those of `scf.for`, `scf.if` and a failed call. Needs share-level code with no modulus, wide word or
    `mask.random`.
    (* example C/lower-to-emitc.mlir @every_word_passes_a_barrier *)
  }];
  let dependentDialects = ["::mlir::emitc::EmitCDialect"];
}

def PrintC : Pass<"mask-print-c", "::mlir::ModuleOp"> {
  let summary = "Write EmitC as C99";
  let description = [{
    Writes the module through upstream's emitter, after a comment on what portable C cannot
    guarantee. Runs after `mask-to-emitc`.
    (* example C/print-c-barriers.mlir @mix *)
  }];
  let options = [OutputOption];
}

// M4/

def Select : Pass<"m4-select", "::mlir::ModuleOp"> {
  let summary = "Choose Thumb-2 instructions, and walk arrays with pointers";
  let description = [{
    Translates the module to the `m4` dialect, in SSA form. Loads of words are `secret`, each
    instruction on words gets the number of its `mask.domain`, and hints enclose each outermost
    leaf. Needs share-level code with no modulus or wide word, whose calls pass no words. With a
    `generator`, `mask.random` becomes `m4.read`; without one, it is an error.
    (* example M4/select.mlir @loop_walks_a_pointer_and_counts_down *)
  }];
  let dependentDialects = ["::maskc::m4::M4Dialect"];
  let options = [Option<"domains", "domains", "bool", "true",
                        "Mark each instruction with its domain, for clearing">,
                 ListOption<"generator", "generator", "unsigned",
                            "The status, data, ready and period of each m4.read">];
}

def Combine : MachinePass<"m4-combine"> {
  let summary = "Merge instructions within a domain, and hoist public ones out of loops";
  let description = [{
    A peephole pass that uses the barrel shifter and the fused instructions. No instruction comes to
    read a word, or its complement, that its domain did not read before. Runs before `m4-allocate`.
    (* example M4/combine.mlir @a_leaf_accumulates_a_product_only_in_a_domain *)
  }];
}

def Schedule : Pass<"m4-schedule", "::mlir::ModuleOp"> {
  let summary = "Order straight code and choose its registers, to save clears and stalls";
  let description = [{
    A list scheduler that keeps its few best partial schedules. It weighs the clears that the model
    will need, the loads that pair, the accesses that wait for an address, and the reads that wait
    for the generator. It may swap the operands of a bitwise instruction. It adds no spill, and what
    enters or leaves a run keeps its register. Only public work and copies of shares cross the
    border of a leaf. Its costs are estimates, and no security rests on them. Runs between
    `m4-allocate` and `m4-clear`.
    (* example M4/schedule.mlir @address_is_computed_early *)
  }];
  let options = [Option<"model", "model", "std::string", "\"\"", "The model's TOML file">];
}

def ScheduleReads : MachinePass<"m4-schedule-reads"> {
  let summary = "Spread the reads of the generator, so that it works while the core does";
  let description = [{
    Each `m4.read` moves to the latest place that comes before its first use, and a period before
    the next read. A word that is read before its leaf begins waits on the stack. No read passes a
    call, a loop or a conditional. Runs before `m4-allocate`, so it can only estimate cycles.
    (* example M4/schedule-reads.mlir @reads_move_apart *)
  }];
}

def MaskInterrupts : Pass<"m4-mask-interrupts", "::mlir::ModuleOp"> {
  let summary = "Mask interrupts around the work on secrets, and open windows in long stretches";
  let description = [{
    Each function saves the caller's PRIMASK, masks interrupts before it handles a secret, and
    restores PRIMASK before each call, its return, and long public work. A *window* restores it for
    a moment. Runs before `m4-allocate`, so it can only estimate cycles. With `finish`, it goes on
    to run `m4-allocate`, `m4-clear` and `m4-lay-out-frame`, bounds the cycles of their result, and
    sets `m4.masked_cycles`. If that is above the latency, it starts again with more windows.
    (* example M4/mask-interrupts.mlir @masks_only_around_secrets *)
  }];
  let options = [
    LatencyOption,
    Option<"finish", "finish", "bool", "false", "Also run the passes that add cycles, and keep the bound">,
    Option<"model", "model", "std::string", "\"\"", "The model's TOML file, for those passes">,
  ];
}

def Allocate : MachinePass<"m4-allocate"> {
  let summary = "Give every value a register or a stack slot";
  let description = [{
    Writes a register or a stack slot into the type of every value. Calls follow the AAPCS, and no
    live secret is in a register across one, or across `m4.msr`. If the model says that neighbouring
    registers leak, no two secrets are neighbours. A value is spilled where it is computed, into a
    slot that holds only shares of its index. Nothing may set the flags between a comparison
    and its use.
    (* example M4/allocate.mlir @swap_never_combines_its_values *)
  }];
  let options = [
    Option<"harden", "harden", "bool", "false",
           "Keep r7 for clears, and never write a result over an operand that would have to be cleared first">,
    Option<"model", "model", "std::string", "\"\"",
           "The model's TOML file, which says whether neighbouring registers leak">,
  ];
}

def Clear : Pass<"m4-clear", "::mlir::ModuleOp"> {
  let summary = "Put zero into each transition that would leak";
  let description = [{
    Inserts clears so that, on every path and in every state of the leakage model, two secrets
    follow each other only if one probe may reveal both. With or without a model, no register or
    hidden state holds a secret at a call, a return or `m4.msr`. Runs after `m4-allocate`, which
    needs `harden` unless the model leaks nothing.
    (* example M4/clear.mlir @register *)
  }];
  let options = [Option<"model", "model", "std::string", "\"\"", "The model's TOML file">];
}

def LayOutFrame : Pass<"m4-lay-out-frame", "::mlir::ModuleOp"> {
  let summary = "Give slots their offsets, add prologues and epilogues, and bound the stack";
  let description = [{
    Turns slots into offsets from `sp`, saves the preserved registers, keeps `sp` aligned to 8 bytes
    at each call, and zeroes the frame on return. All that it adds handles only public values. Runs
    after `m4-clear`.
    (* example M4/lay-out-frame.mlir @caller_saves_a_pair *)
  }];
}

def PaceReads : MachinePass<"m4-pace-reads"> {
  let summary = "Put nops before each read of the generator that would come too early";
  let description = [{
    On every path within the function, a period then passes between one `m4.read` and the poll of
    the next. That only saves time, since a read that finds no word waits for one. Runs after
    `m4-lay-out-frame`.
    (* example M4/pace-reads.mlir @second_read_waits *)
  }];
}

def Flatten : MachinePass<"m4-flatten"> {
  let summary = "Turn loops, conditionals and checked calls into labels and branches";
  let description = [{
    Afterwards each function is one list of instructions. Runs after `m4-lay-out-frame`.
    (* example M4/flatten.mlir @loop *)
  }];
}

def ExpandReads : Pass<"m4-expand-reads", "::mlir::ModuleOp"> {
  let summary = "Write the instructions of each read of the generator, its wait and its failure";
  let description = [{
    A read that finds no word calls a function that moves every register to the stack, and polls
    with interrupts as the caller had them. A failure clears the core, and returns 1 through the
    epilogue. Runs after `m4-flatten`.
    (* example M4/expand-reads.mlir @one_read *)
  }];
  let options = [Option<"model", "model", "std::string", "", "The leakage model">];
}

def CheckPrivilege : Pass<"m4-check-privilege", "::mlir::ModuleOp"> {
  let summary = "Make the entry return -6 at once if its caller cannot mask interrupts";
  let description = [{
    Unprivileged code reads zero from every special register but CONTROL and APSR, and `cpsid` does
    nothing there. So an entry that may mask interrupts first tests MSP, in r12. Runs after
    `m4-flatten`.
    (* example M4/check-privilege.mlir @entry *)
  }];
}

def CheckArguments : Pass<"m4-check-arguments", "::mlir::ModuleOp"> {
  let summary = "Make the entry return -5 at once if its arguments are misaligned or overlap";
  let description = [{
    The entry refuses a pointer that is not aligned to a word, or two arrays that overlap and must
    not, before it touches either. The checks handle only public values, in r12 and a saved lr, so
    they change neither the allocation nor the clears. Runs after `m4-flatten`.
    (* example M4/check-arguments.mlir @two_inputs_may_overlap_if_one_is_public *)
  }];
}

def Relax : MachinePass<"m4-relax"> {
  let summary = "Choose the width of each instruction, so that branches reach and loops are aligned";
  let description = [{
    Every branch gets an encoding that reaches its label, and every loop starts on a word boundary,
    which saves a cycle in each iteration. All else is 16 bits wide where that leaves the flags
    alone. Runs after `m4-flatten`.
    (* example M4/relax.mlir @loops_start_on_a_word *)
  }];
}

def PrintAssembly : Pass<"m4-print", "::mlir::ModuleOp"> {
  let summary = "Write assembly that GNU as and LLVM turn into the same bytes";
  let description = [{
    The text fixes the width of every instruction, since leakage depends on the encoding. It
    includes the hints for the checker, and a line table. Runs after `m4-relax`.
    (* example M4/print-assembly.mlir @gadget *)
  }];
  let options = [
    Option<"stdinName", "stdin-name", "std::string", "\"\"",
           "What the line table calls the standard input, in hexadecimal so that any name passes">,
    OutputOption,
  ];
}
