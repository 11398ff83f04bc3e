//! A damaged cache is only a miss, and a damaged output is rebuilt.

use crate::support::*;

fn find_cache_file(project: &TestProject) -> String {
    format!(
        ".vpkbuild/{}",
        project.list_files(".vpkbuild").iter().find(|name| name.ends_with(".cache")).unwrap()
    )
}

#[test]
fn a_truncated_or_corrupted_cache_gives_a_correct_build() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 20);
    project.run_build();
    let path = find_cache_file(&project);
    let offset_count = get_iteration_count(12, 400) as usize;
    for index in 0..offset_count {
        let valid_cache = project.read_file(&path);
        let offset = index * valid_cache.len() / offset_count;
        if index % 2 == 0 {
            project.write_file(&path, &valid_cache[..offset])
        } else {
            project.flip_byte(&path, offset)
        }
        project.flip_byte(&get_asset_path(index % 20), 0);
        assert_eq!(count_items(&project.run_build()["written"]), 2);
        project.assert_equals_clean_build();
    }
}

#[test]
fn a_cache_that_cannot_be_saved_is_a_warning() {
    let project = TestProject::new(SINGLE_MANIFEST, &["content/a.txt", ".vpkbuild"]);
    project.expect_success("").assert_output_contains("warning").assert_output_contains(".vpkbuild");
    project.assert_builds_nothing();
}

#[test]
fn deleted_truncated_swapped_or_edited_outputs_are_repaired() {
    let corruptions: [fn(&TestProject, &str); 6] = [
        |project, path| project.remove_path(path),
        |project, path| project.write_file(path, ""),
        |project, path| project.write_file(path, &project.read_file(path)[..100]),
        |project, path| project.write_file(path, vec![0; project.read_file(path).len()]),
        |project, path| {
            let time = project.get_mtime(path);
            project.wait_for_racy_window();
            project.flip_byte(path, 200);
            project.set_mtime(path, time);
        },
        |project, path| {
            project.rename_path(path, "swap");
            project.rename_path("dist/mod_002.vpk", path);
            project.rename_path("swap", "dist/mod_002.vpk");
        },
    ];
    let project = TestProject::with_assets(SPLIT_MANIFEST, 40);
    project.run_build();
    let expected = project.read_files("dist");
    for corrupt in corruptions {
        for path in ["dist/mod_dir.vpk", "dist/mod_001.vpk"] {
            corrupt(&project, path);
            project.expect_failure("--check");
            project.run_build();
            assert_same_files(&project.read_output_state(), &expected);
        }
    }
}

#[test]
fn a_cache_that_describes_other_outputs_gives_a_correct_build() {
    let project = TestProject::with_assets(SPLIT_MANIFEST, 60);
    project.run_build();
    let path = find_cache_file(&project);
    let old_cache = project.read_file(&path);
    let old_outputs = project.read_files("dist");
    project.remove_path("content/sound");
    project.flip_byte(&get_asset_path(0), 0);
    project.run_build();
    let new_cache = project.read_file(&path);

    project.write_file(&path, old_cache);
    project.assert_builds_nothing();
    project.write_file(&path, new_cache);
    project.write_files("dist", &old_outputs);
    project.run_build();
    project.assert_equals_clean_build();
}
